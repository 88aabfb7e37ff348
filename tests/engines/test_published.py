"""Runs on the published weights, and their publishers' code, wherever they can be downloaded."""

import pytest
from support import BATTERY, GARDEN, INVOICE, append, assert_same_index, names, prose, write

from hare_cli.engines import checkpoint
from hare_cli.engines.spec import EngineError, Spec


@pytest.mark.parametrize(
    ("engine", "model", "width"), [("hare", "SixOpen/HARE", 768), ("hrm", "viventhraa96/HRM-Embed-0.6b", 1280)]
)
def test_a_published_model_resumes_and_finds_by_meaning(app, fresh, docs, engine, model, width):
    try:
        choice = {"engine": engine, "trust": checkpoint.find(Spec(engine), print).identity}
    except EngineError as error:
        pytest.skip(str(error))
    for name, text in {"battery": BATTERY, "garden": GARDEN, "invoice": INVOICE, "log": prose(0, 25)}.items():
        write(docs / name, text)
    app.index(docs, choice=choice)
    app.restart()
    append(docs / "log", prose(1, 3))
    assert app.index()["files_resumed"] == 1
    assert app.status()["dims"] == width
    assert names(app.query("when should flowers be planted?", mode="semantic"))[0] == "garden"
    assert_same_index(app.snapshot(), fresh(docs, choice=choice))
