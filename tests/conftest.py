import itertools
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import App, Cli

from hare_cli.engines import hub
from hare_cli.engines.models import CLOSE_READER, JUDGE
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import Spec
from hare_cli.system.settings import Settings

if "PYTEST_XDIST_WORKER" in os.environ:  # Several teams of spinning threads on two cores would hold each other up.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption("--histories", type=int, default=6, help="how many random histories of files to check")
    parser.addoption("--kills", type=int, default=3, help="how many runs to kill")


def pytest_generate_tests(metafunc):
    histories, kills = map(metafunc.config.getoption, ("histories", "kills"))
    slow = max(1, histories // 20)
    for name, count in {"history": histories, "long_history": slow, "kill": kills}.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, range(count))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test out of the user's own index and settings."""
    monkeypatch.setenv("HSEARCH_HOME", str(tmp_path / "home"))
    # Each process would take seconds to load the close reader. `app` ignores this file.
    (tmp_path / "config.toml").write_text("close-reading = false\n")
    monkeypatch.setenv("HSEARCH_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    for name in ("NO_COLOR", "HSEARCH_REWRITE_URL", "HSEARCH_REWRITE_MODEL", "HSEARCH_REWRITE_KEY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def models():
    for model in (CLOSE_READER, JUDGE):
        hub.fetch(*model, print)  # A search wouldn't wait for it.
    return Runner()


@pytest.fixture(scope="session")
def engine(models):
    return models.engine(Spec(), "cpu", print)


@pytest.fixture(scope="session", params=["hare-mini", "hare-small"])
def shipped(models, request):
    return models.engine(Spec(request.param), "cpu", print)


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def app(home, models, request):
    is_a_test_of_searching = request.path.parent.name == "search"
    return App(home, models, Settings(fresh_seconds=0, close_reading=is_a_test_of_searching))


@pytest.fixture
def fresh(tmp_path, models):
    """The snapshot of an index built from nothing."""
    numbers = itertools.count()

    def build(*paths, settings=None, **options):
        other = App(tmp_path / f"fresh{next(numbers)}", models, settings)
        other.index(*paths, **options)
        return other.snapshot()

    return build


@pytest.fixture
def cli():
    runner = Cli()
    yield runner
    runner.close()


@pytest.fixture
def endpoint():
    """A chat endpoint. It gives its `answer` whole, or else what its `reply` makes of the request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(
                (self.path, body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            server.may_answer.wait()
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(
                json.dumps(server.answer or {"choices": [{"message": {"content": server.reply(body)}}]}).encode()
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.may_answer = [], 200, threading.Event()
        server.answer = None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.may_answer.set()
        server.shutdown()
