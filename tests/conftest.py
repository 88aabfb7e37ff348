import itertools
import os

import pytest
from support import App, Cli

from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import Spec

if "PYTEST_XDIST_WORKER" in os.environ:  # Two teams of spinning threads on two cores would hold each other up.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test out of the user's own index and settings."""
    monkeypatch.setenv("HSEARCH_HOME", str(tmp_path / "home"))
    (tmp_path / "config.toml").touch()
    monkeypatch.setenv("HSEARCH_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    for name in ("NO_COLOR", "HSEARCH_REWRITE_URL", "HSEARCH_REWRITE_MODEL", "HSEARCH_REWRITE_KEY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def models():
    return Runner()


@pytest.fixture(scope="session")
def engine(models):
    return models.engine(Spec(), "cpu", print)


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def app(home, models):
    return App(home, models)


@pytest.fixture
def fresh(tmp_path, models):
    """The snapshot of an index built from nothing."""
    numbers = itertools.count()

    def build(*paths, **options):
        other = App(tmp_path / f"fresh{next(numbers)}", models)
        other.index(*paths, **options)
        return other.snapshot()

    return build


@pytest.fixture
def cli():
    runner = Cli()
    yield runner
    runner.close()
