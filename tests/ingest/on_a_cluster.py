"""Starts Ray, with a head and two workers, and indexes through it. `test_cluster.py` runs this with only loopback.

It takes a folder to work in, which has docs/, and prints what each run said as JSON.
"""

import json
import os
import secrets
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil

from hare_cli.api import Hsearch
from hare_cli.engines.recurrent.engine import Recurrent
from hare_cli.errors import HsearchError
from hare_cli.ingest.cluster import driver
from hare_cli.types import Note, Progress

HEAD = "127.0.0.1"


def start_ray(*arguments, **variables):
    """Start one machine's processes, which end with the namespace at the latest."""
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats", *arguments]
    options = [f"--node-ip-address={HEAD}", f"--object-store-memory={200 << 20}"]
    process = subprocess.Popen([*command, *options], env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    assert any("Ray runtime started" in line for line in process.stdout)
    return process


def start_head():
    assert [name for name, card in psutil.net_if_stats().items() if card.isup] == ["lo"]
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(), "RAY_USAGE_STATS_ENABLED": "0"}
    return start_ray("--head", "--num-cpus=0", "--include-dashboard=false", "--ray-client-server-port=10001")


def start_worker(**variables):
    return start_ray(f"--address={HEAD}:6379", "--num-cpus=1", **variables)


def kill(process):
    for each in [*psutil.Process(process.pid).children(recursive=True), process]:
        with suppress(psutil.Error):
            each.kill()


def kill_a_running_step(*workers):
    """Say whether one was found."""
    for worker in workers:
        for child in psutil.Process(worker.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "carry_out" in " ".join(child.cmdline()):
                    child.kill()
                    return True
    return False


@contextmanager
def without_local_models():
    """Make this process fail if it encodes, or has a worker of its own hear or look."""
    with (
        mock.patch("hare_cli.text.recordings.hearing.Ears.model_folder", side_effect=AssertionError),
        mock.patch("hare_cli.text.pictures.asking.sight_folder", side_effect=AssertionError),
        mock.patch.object(Recurrent, "encode", side_effect=AssertionError),
    ):
        yield


def main(root):
    said = {}

    def index(name, folder, on_progress=lambda: None):
        def hear(event):
            if isinstance(event, Note):
                said.setdefault(name, []).append(event.text)
            elif isinstance(event, Progress) and event.phase == "encoding" and event.done:
                on_progress()

        return Hsearch(root / name, on_event=hear).index(folder, pictures=True, ray=HEAD)

    try:
        index("nothing listens", root / "docs")
    except HsearchError as error:
        said["nothing listens"] = str(error)

    head = start_head()
    sound = start_worker()
    # This one's copy of hsearch has other weights, since every Python on it runs this file first.
    (root / "other").mkdir()
    (root / "other/sitecustomize.py").write_text(
        "import hare_cli.engines.recurrent.config as config\nconfig.identity_of = lambda folder: 'other'\n"
    )
    start_worker(PYTHONPATH=os.pathsep.join([str(root / "other"), *filter(None, [os.environ.get("PYTHONPATH")])]))

    def kill_one_step():
        while not kill_a_running_step(sound):
            time.sleep(0.01)
        said["killed"] = True

    threading.Thread(target=kill_one_step, daemon=True).start()
    with without_local_models():
        index("whole", root / "docs")
    driver._SILENT_SECONDS = 12
    said["added"] = index("lost", root / "long", on_progress=lambda: head.poll() is None and kill(head)).files_added
    print(json.dumps(said), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
