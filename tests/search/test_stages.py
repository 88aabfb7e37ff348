import pytest
from support import BATTERY, GARDEN, INVOICE, names, prose, why, write

from hare_cli.engines.embedder import Embedder
from hare_cli.search import query as pipeline
from hare_cli.search.stage import SearchStage


def test_with_no_fitted_close_reading_reranking_puts_tokens_in_place_of_the_cosine(app, engine, docs, monkeypatch):
    monkeypatch.setattr(Embedder, "has_fitted_weights", False)
    text = write(docs / "a", INVOICE + BATTERY + GARDEN).read_text().strip()
    write(docs / "b", prose(0, 5))
    app.index(docs)
    plain = app.query("growing flowers", explain=True)[0]
    reranked = app.query("growing flowers", explain=True, rerank=True)[0]
    assert (names([plain, reranked]), plain["line"], reranked["line"]) == (["a", "a"], 1, 3)

    cosines = engine.query_tokens("growing flowers").vectors @ engine.passage_tokens(text, "").vectors.T
    unrelated = app.embedder.cosine_at(0)
    level = (cosines.max(1).mean() - unrelated) / (1 - unrelated)
    assert why(reranked)["tokens"] == why(reranked)["file_tokens"] == pytest.approx(level, abs=1e-4)
    assert not {"meaning", "file_meaning"} & set(why(reranked))

    weight = sum(
        part["points"] / part["value"] for part in plain["why"] if part["feature"] in ("meaning", "file_meaning")
    )
    gain = weight * (level - why(plain)["meaning"])
    assert abs(gain) > 0.01
    assert reranked["score"] == pytest.approx(plain["score"] + gain, abs=1e-3)


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_a_reranked_explanation_adds_up(app, docs, mode):
    app.index(write(docs / "a", BATTERY))
    [hit] = app.query("battery", mode=mode, rerank=True, explain=True)
    assert "tokens" in why(hit)
    assert sum(part["points"] for part in hit["why"]) == pytest.approx(hit["score"], abs=1e-4)


def test_a_new_stage_needs_only_its_place_in_a_list(app, docs, monkeypatch):
    class DropDrafts(SearchStage):
        def run(self, candidates):
            return (candidate for candidate in candidates if "draft" not in candidate.passage.text)

    for n in range(120):
        write(docs / f"{n}", f"battery draft {n}\n")
    write(docs / "final", prose(0, 5) + "battery\n")
    app.index(docs)
    assert "final" not in names(app.keyword("battery"))
    monkeypatch.setattr(pipeline, "CHOOSING", [*pipeline.CHOOSING, DropDrafts])
    assert names(app.keyword("battery")) == ["final"]
