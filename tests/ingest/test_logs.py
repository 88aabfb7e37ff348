"""A log is indexed from its templates."""

import random

import pytest
from support import BATTERY, append, assert_same_index, prose, write

MESSAGES = [
    "INFO served /items/{n} in {n} ms",
    "INFO cache refreshed, {n} entries",
    "WARN Failed password for {user} from 10.0.{n}.1",
    "ERROR save failed\n\tat shop.Cart.pay(Cart.java:{n})\n\tat shop.Main.run(Main.java:{n})",
]


def log(seed, records):
    rng, users = random.Random(seed), ["ana", "bo", "cy", "dee"]
    messages = (rng.choice(MESSAGES).format(n=rng.randint(1, 250), user=rng.choice(users)) for _ in range(records))
    return "".join(f"2026-03-02 09:{rng.randint(10, 59)}:{rng.randint(10, 59)} {message}\n" for message in messages)


def test_repeats_cost_no_encoding(app, docs):
    summary = app.index(path := write(docs / "app.log", log(0, 5000)))
    assert summary["chunks_encoded"] > 500 and summary["tokens_encoded"] < 2000
    append(path, log(1, 200))
    assert app.tail(path)["tokens_encoded"] < 300


@pytest.mark.parametrize("seed", range(3))
def test_arrival_does_not_matter_where_prose_and_records_mix(app, fresh, docs, seed):
    rng, path = random.Random(seed), write(docs / "mixed.log", "")
    text = "".join(rng.choice([log, prose])(f"{seed} {n}", rng.randint(3, 40)) for n in range(8)).encode()
    while text:
        append(path, text[: (size := rng.randint(1, 2500))])
        text = text[size:]
        if rng.random() < 0.3:
            app.current.states.prune([]) if app.home.index_folders() else None
        app.tail(path)
    assert {bool(passage.templates) for _, passage, _ in app.snapshot() if passage.line} == {True, False}
    assert_same_index(app.snapshot(), fresh(path))


def test_a_query_shows_each_event_once_and_on_its_line(app, docs):
    rare = "2026-03-02 09:30:00 WARN Account locked after too many login attempts\n"
    text = log(0, 3000) + rare + log(1, 3000)
    app.index(write(docs / "app.log", text), write(docs / "app.log.1", log(2, 100)), write(docs / "note", BATTERY))
    hits = [hit for hit in app.query("login failed", per_file=10) if "app.log" in hit["path"]]
    shown = [open(hit["path"]).readlines()[hit["line"] - 1] for hit in hits]  # noqa: SIM115
    assert rare in shown and sum("Failed password" in line for line in shown) == 1
    assert next(hit for hit, line in zip(hits, shown, strict=True) if "Failed password" in line)["repeats"] > 10
    assert len(app.query('"Failed password"', per_file=10)) == 10


def test_the_index_encodes_no_verdict(app, docs):
    messages = ["ERROR quota used 80%, writes will be refused", "INFO job exited with code 3", "INFO ran with 0 errors"]
    app.index(write(docs / "app.log", "".join(f"2026-03-02 09:00:01 {message}\n" for message in messages)))
    assert [passage.templates for _, passage, _ in app.snapshot() if passage.line] == [
        ("job exited with code 3", "quota used 80-90%, writes will be refused", "ran with 0 errors")
    ]


def test_a_query_does_not_fold_events_that_end_differently(app, docs):
    ends = [f"2026-03-02 09:30:00 INFO the nightly report job exited with code {code}\n" for code in (0, 137)]
    path = write(docs / "app.log", log(0, 300) + ends[0] + log(1, 300) + ends[1] + log(2, 300))
    app.index(path)
    lines = path.read_text().splitlines(keepends=True)
    assert {lines[hit["line"] - 1] for hit in app.query("nightly report job", per_file=10)[:2]} == set(ends)
