"""Connects to the user's Ray cluster, and has it carry out steps. It never starts a cluster."""

import importlib.util
import logging
import os
import re
import socket
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import Struct

from hare_cli.errors import HsearchError
from hare_cli.system.delegation import ClusterLost
from hare_cli.system.extras import command_for_ray
from hare_cli.system.job import Job

from .remote import Refused, carry_out, weights_for

_ADDRESS = re.compile(r"(?:ray://)?(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?::(?P<port>\d{1,5}))?")
_CLIENT_PORT = 10001
_CONNECT_SECONDS = 10.0
_TRIES_TO_CONNECT = 3
_WIDEST = 256  # This bounds the work in flight, and so this machine's memory.
_TRIES_AFTER_A_DEATH = 3
_POLL_SECONDS = 0.1
_CENSUS_SECONDS = 2.0
_SILENT_SECONDS = 30.0  # A cluster that answers no census for this long is lost.
_LONGEST_STEP_SECONDS = 1800.0  # A step takes seconds, but it may wait for a download, or behind other people's work.
_GOODBYE_SECONDS = 3.0
_NODE = "ray.io/node-id"


@contextmanager
def connected(address: str, job: Job) -> Iterator["RayCluster"]:
    """Yield the cluster whose head listens for clients at HOST[:PORT]. Raise HsearchError if it can't be used."""
    parts = _ADDRESS.fullmatch(address)
    if not parts or address in ("auto", "local"):
        raise HsearchError(f"--ray {address}: give the head's host and its port for clients, as in head:{_CLIENT_PORT}")
    if not (importlib.util.find_spec("ray") and importlib.util.find_spec("grpc")):
        raise HsearchError(f"--ray needs the ray extra: {command_for_ray()}")
    # Ray reads these as it is imported. Under `uv run`, it would upload the working folder to the cluster.
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
    import ray

    if ray.is_initialized():
        raise HsearchError("this program is connected to Ray already: call ray.shutdown() first")
    for name in ("ray", "ray.util.client"):  # What Ray would print of a lost cluster, hsearch says in one line.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module=r"ray\.")
    # Only this form of address is sure not to make Ray start processes of its own.
    port = int(parts["port"] or _CLIENT_PORT)
    url = f"ray://{parts['host']}:{port}"
    try:
        # Ray would try for half a minute, even where nothing listens.
        socket.create_connection((parts["host"].strip("[]"), port), _CONNECT_SECONDS).close()
        with ThreadPoolExecutor(1) as thread:  # On the main thread, Ray would take over the handling of SIGTERM.
            thread.submit(_connect, ray, url).result()
    except Exception as error:
        is_refused = re.search("authenticat", str(error), re.IGNORECASE)
        cause = "set RAY_AUTH_MODE=token and RAY_AUTH_TOKEN as on its head" if is_refused else _in_short(error)
        raise HsearchError(f"can't use the cluster at {url}: {cause}") from error
    cluster = RayCluster(ray, job)
    try:
        job.say(f"using {cluster.width} of the processors of the cluster at {url}")
        yield cluster
    finally:
        cluster.close()


def _connect(ray: Any, url: str) -> None:
    """Connect as a client. The head starts a process for each client, and that sometimes dies as it starts."""
    for tries_left in reversed(range(_TRIES_TO_CONNECT)):
        try:
            ray.init(url, log_to_driver=False, logging_level=logging.CRITICAL)
            return
        except ConnectionAbortedError:
            if not tries_left:
                raise
            ray.shutdown()


class RayCluster:
    def __init__(self, ray: Any, job: Job) -> None:
        """Start using the cluster to which the `ray` module is connected, and keep count of its processors."""
        self._ray = ray
        self._job = job
        self._carry_out = ray.remote(num_cpus=1, max_retries=_TRIES_AFTER_A_DEATH)(carry_out)
        self._refused: frozenset[str] = frozenset()  # the ids of the machines that mustn't be used
        self._changing = threading.Lock()
        self._has_ended = threading.Event()
        self._processors = 0
        self._counted_at = time.monotonic()
        self._count_processors()
        if not self._processors:
            self._lose("it has no processor for tasks")
        threading.Thread(target=self._keep_counting, daemon=True).start()

    @property
    def width(self) -> int:
        return max(1, min(self._processors, _WIDEST))

    @property
    def is_lost(self) -> bool:
        return self._has_ended.is_set()

    def run(self, steps: Sequence[Struct]) -> list[Any]:
        results = []
        for step, sent in [(step, self._send(step)) for step in steps]:
            while isinstance(result := self._wait_for(sent), Refused):
                self._refuse(result)
                sent = self._send(step)
            results.append(result)
        return results

    def close(self) -> None:
        """Disconnect, which makes Ray drop the unfinished steps. A cluster that is gone isn't waited for."""
        self._has_ended.set()
        goodbye = threading.Thread(target=self._ray.shutdown, daemon=True)
        goodbye.start()
        goodbye.join(_GOODBYE_SECONDS)

    def _send(self, step: Struct) -> Future[Any]:
        """Start a step on a thread of its own, since Ray's calls can hang while a connection is down."""
        self._check()
        done: Future[Any] = Future()
        weights = weights_for(step)

        def send_and_receive() -> None:
            try:
                task = self._carry_out
                if self._refused:
                    task = task.options(label_selector={_NODE: f"!in({','.join(self._refused)})"})
                done.set_result(self._ray.get(task.remote(step, weights)))
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=send_and_receive, daemon=True).start()
        return done

    def _wait_for(self, sent: Future[Any]) -> Any:
        deadline = time.monotonic() + _LONGEST_STEP_SECONDS
        while not wait([sent], _POLL_SECONDS).done:
            if time.monotonic() > self._counted_at + _SILENT_SECONDS:
                self._lose("it doesn't answer")
            if time.monotonic() > deadline:
                self._lose(f"a step has waited {_LONGEST_STEP_SECONDS / 60:.0f} minutes")
            self._check()
        error = sent.exception()
        if error:  # Ray has already tried the step again if its worker died.
            self._lose(_in_short(error))
            self._check()
        return sent.result()

    def _check(self) -> None:
        self._job.check()
        if self.is_lost:
            raise ClusterLost

    def _refuse(self, refused: Refused) -> None:
        with self._changing:
            if refused.node not in self._refused:
                self._refused |= {refused.node}
                self._job.say(f"the cluster's machine at {refused.address} is refused: {refused.why}")

    def _lose(self, why: str) -> None:
        with self._changing:
            if not self._has_ended.is_set():
                self._has_ended.set()
                self._job.say(f"the cluster is given up, and the work goes on here: {why}")

    def _keep_counting(self) -> None:
        while not self._has_ended.wait(_CENSUS_SECONDS):
            self._count_processors()
            if not self._processors:
                self._lose("it has no machine left that can be used")

    def _count_processors(self) -> None:
        with suppress(Exception):  # If this goes on failing, the cluster is lost for its silence.
            usable = [node for node in self._ray.nodes() if node["Alive"] and node["NodeID"] not in self._refused]
            self._processors = int(sum(node["Resources"].get("CPU", 0) for node in usable))
            self._counted_at = time.monotonic()


def _in_short(error: BaseException) -> str:
    """Return the last line of one of Ray's errors, which often hold a traceback."""
    return str(error).strip().rpartition("\n")[2][:200] or type(error).__name__
