import os

import pytest
from support import BATTERY, GARDEN, names, write

from hare_cli.errors import HsearchError
from hare_cli.operations.rewrite import rewritten
from hare_cli.system.home import Home
from hare_cli.system.settings import Settings

REWRITE = "Tulips and roses in the garden."


def test_a_rewrite_is_asked_for_once_shown_and_embedded(app, cli, docs, endpoint):
    endpoint.reply = lambda request: f"<think>Hm.</think>\n{REWRITE}"
    write(docs / "battery", BATTERY)
    write(docs / "garden", GARDEN)
    app.index(docs)
    assert "needs an endpoint" in cli.fails("query", "power", "--rewrite", "replace")
    with open(os.environ["HSEARCH_CONFIG"], "w") as settings:
        settings.write(f'rewrite-url = "{endpoint.url}"\nrewrite-model = "tiny"\nmode = "semantic"')
    assert names(cli.json("query", "power"))[0] == "battery"
    assert endpoint.requests == []
    for how, embedded in {"replace": REWRITE, "merged": f"power {REWRITE}"}.items():
        scores = [hit["score"] for hit in cli.json("query", "power", "--rewrite", how)]
        assert scores == pytest.approx([hit["score"] for hit in app.query(embedded, mode="semantic")], abs=1e-4)
    assert REWRITE in cli.run("query", "power", "--rewrite", "merged").stderr
    [(path, body)] = endpoint.requests
    assert (path, body["model"], body["messages"][1:]) == (
        "/v1/chat/completions",
        "tiny",
        [{"role": "user", "content": "power"}],
    )


@pytest.mark.parametrize(
    ("fault", "message"), [("slow", "no answer in"), ("redirect", "answered 307"), ("odd", "no text")]
)
def test_a_failing_endpoint_is_one_clear_error(endpoint, fault, message):
    if fault == "slow":
        endpoint.may_answer.clear()
    endpoint.status = 307 if fault == "redirect" else 200
    endpoint.answer = {"choices": []}
    with pytest.raises(HsearchError, match=message):
        rewritten("power", Settings(rewrite_url=endpoint.url, rewrite_seconds=0.3 if fault == "slow" else 30), Home())
    assert len(endpoint.requests) <= 1


@pytest.mark.parametrize(
    "choice",
    [
        {"message": {"content": "<think>The user wants"}},
        {"message": {"content": "The user wants"}, "finish_reason": "length"},
        {"message": {"content": None, "reasoning": "The user wants"}, "finish_reason": "length"},
    ],
    ids=["open tag", "opened by the template", "kept apart"],
)
def test_unfinished_thinking_is_neither_used_nor_cached(endpoint, home, choice):
    home.mkdir()
    endpoint.answer = {"choices": [choice]}
    with pytest.raises(HsearchError, match="ran out of tokens"):
        rewritten("power", Settings(rewrite_url=endpoint.url), Home())
    assert not list(home.glob("rewrites/*"))
