import pytest
from support import BATTERY, names, prose, why, write

from hare_cli.search import query as pipeline
from hare_cli.search.stage import SearchStage


@pytest.mark.parametrize("mode", ["hybrid", "semantic", "keyword"])
def test_a_reranked_explanation_adds_up(app, docs, mode):
    app.index(write(docs / "a", BATTERY))
    [hit] = app.query("battery", mode=mode, rerank=True, explain=True)
    assert {"tokens", "close_tokens"} & set(why(hit))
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


def test_a_files_last_hit_says_how_many_more_its_quota_kept_out(app, docs):
    write(docs / "a.md", "".join(f"# Part {n}\nThe battery of model {n} leaks.\n" for n in range(5)) + "# End\nBye.\n")
    write(docs / "b.md", "# One\nThe battery leaks.\n# Two\nTulips flower in spring.\n")
    app.index(docs)
    for mode in ("hybrid", "keyword"):
        hits = [hit for hit in app.query("battery leaks", mode=mode, per_file=2) if not hit["weak"]]
        assert sorted((name, hit.get("more", 0)) for name, hit in zip(names(hits), hits, strict=True)) == [
            ("a.md", 0),
            ("a.md", 3),
            ("b.md", 0),
        ]
    assert app.query("battery of model", limit=2, per_file=9, rerank=True)[1]["more"] >= 3
    assert not any("more" in hit for hit in app.keyword("battery leaks", per_file=5))
