"""Once its models are cached, hsearch reaches no host and writes only in its own places. So do its dependencies."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import pytest
import tracing
from PIL import Image, ImageDraw, ImageFont
from support import DATA, GARDEN, write

from hare_cli.engines import hub
from hare_cli.engines.models import CLOSE_READER, JUDGE
from hare_cli.engines.speech.conversion import whisper_folder
from hare_cli.files.paths import is_under
from hare_cli.resident import wire
from hare_cli.system.home import Home
from hare_cli.system.settings import Settings

FAILURE = "12:00:02 ERROR could not obtain a connection to postgres, giving up"
LOG = f"12:00:01 INFO served the front page\n{FAILURE}\n12:00:03 INFO sent the weekly digest\n"

# It sends a datagram to its own socket, and has a child process write a file.
TELLTALE = """
import contextlib, socket, subprocess, sys
with socket.socket(type=socket.SOCK_DGRAM) as listener, contextlib.suppress(OSError):
    listener.bind(("", 0))
    print(listener.getsockname()[1])
    listener.sendto(b"hello", ("127.0.0.1", listener.getsockname()[1]))
subprocess.run(["touch", sys.argv[1]], check=True)
"""


@pytest.fixture
def environment(tmp_path, home):
    """A user's environment, made from nothing: ONNX Runtime keeps quiet if it finds any build server's variable."""
    reason = tracing.why_not_possible()
    if reason and os.environ.get("HSEARCH_TESTS_MUST_TRACE"):
        pytest.fail(f"can't trace a command: {reason}")
    if reason:
        pytest.skip(f"can't trace a command: {reason}")
    for name in ("user", "temporary"):
        (tmp_path / name).mkdir()
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path / "user"),
        "TMPDIR": str(tmp_path / "temporary"),
        "HSEARCH_HOME": str(home),
        "HF_HUB_CACHE": huggingface_hub.constants.HF_HUB_CACHE,
        "OMP_NUM_THREADS": "1",
    }


def test_everyday_use_reaches_no_host_and_writes_only_in_the_home(environment, engine, cli, home, docs, tmp_path):
    judge = hub.fetch(*JUDGE, print)
    page = Image.new("RGB", (900, 120), "white")
    ImageDraw.Draw(page).text((20, 30), "The wombat invoice is due", font=ImageFont.load_default(40), fill="black")
    page.save(docs / "shot.png")
    write(docs / "garden.html", f"<p>{GARDEN}")
    shutil.copy(DATA / "speech/action.opus", docs)
    whisper_folder(Settings().whisper, print, lambda: None)
    log = write(tmp_path / "app.log", LOG)

    script = Path(__file__).with_name("everyday_use.py")
    found = tracing.trace([sys.executable, script, docs, log], tmp_path / "trace", environment)

    answers = json.loads(found.output)
    assert answers["query"] == f"{docs}/shot.png\n"
    assert answers["heard"] == f"{docs}/action.opus\n"
    assert FAILURE in answers["tail"]
    assert any(CLOSE_READER.revision in path for path in found.read)
    assert str(judge / "model.safetensors") in found.read
    assert "water the roses" in answers["mcp"]

    socket = wire.address(Home(home))
    local = (f'"{socket}"', "/nscd/socket")  # The C library asks nscd for a user's name.
    assert {address for address in found.addresses if not any(name in address for name in local)} == set()
    allowed = (str(home), str(socket.parent), environment["HF_HUB_CACHE"], environment["TMPDIR"], os.devnull)
    outside = {path for path in found.written if not any(is_under(path, place) for place in allowed)}
    # Python and Numba keep compiled code beside its source.
    assert {path for path in outside if "__pycache__" not in Path(path).parts} == set()
    # LanceDB has temporary files while it writes, and none of them may remain.
    assert [path for path in Path(environment["TMPDIR"]).rglob("*") if not path.is_dir()] == []


def test_the_trace_notices_an_address_and_a_child_that_writes(environment, tmp_path):
    found = tracing.trace([sys.executable, "-B", "-c", TELLTALE, tmp_path / "id"], tmp_path / "trace", environment)
    port = int(found.output)
    assert f'{{sa_family=AF_INET, sin_port=htons({port}), sin_addr=inet_addr("127.0.0.1")}}' in found.addresses
    assert found.written == {str(tmp_path / "id")}


@pytest.mark.parametrize("variable", ["ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"])
def test_the_environment_cannot_turn_telemetry_on(variable):
    script = f"import os, hare_cli; print(os.environ['{variable}'])"
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | {variable: "0"}) == b"1\n"
