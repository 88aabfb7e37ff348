import pytest
from msgspec.structs import replace
from support import BATTERY, GARDEN, INVOICE, App, names, prose, why, write

from hare_cli.screen.hits import render
from hare_cli.system.settings import Settings

QUESTION = "my husband is interviewing for a position with a prospective buyer"
ANSWER = "Tell your manager if your spouse is applying for a job at a potential client."
HANDBOOK = (
    "Expenses are paid at the end of each month, against receipts. Laptops are replaced every three years.\n"
    "The office closes between Christmas and New Year. Parking permits are issued by the front desk.\n"
    "Fire drills take place twice a year. Visitors must sign in, and wear a badge.\n"
    "Printer paper is in the cupboard by the lifts. Bicycles go in the basement.\n"
    f"{ANSWER} Plants are watered on Fridays.\n"
    "The dishwasher is emptied by whoever arrives first. Post is collected at four.\n"
)


@pytest.fixture
def app(app, docs):
    write(docs / "a.md", HANDBOOK)
    write(docs / "b.md", "Our customers want the new shop to open on Sundays.\n")
    write(docs / "c.md", "Work on the customer portal starts in May.\n")
    write(docs / "d.md", "My husband cooks on Sundays.\n")
    write(docs / "e.md", BATTERY + "The fault is ERR_4471.\n")
    write(docs / "garden plan.md", GARDEN)
    app.index(docs)
    return app


def was_read(hits):
    return "close_tokens" in why(hits[0])


def printed(hit):
    return "\n".join("".join(span.text for span in line) for line in render([hit], whole=False))


def test_a_sentence_that_answers_in_other_words_comes_first_and_is_shown(app):
    assert names(app.query(QUESTION, rerank=False))[0] != "a.md"
    hit = app.api().search(QUESTION).hits[0]
    start, end = hit.sentence
    assert (hit.text[start:end], hit.location.line) == (ANSWER, 5)
    assert ANSWER in printed(hit)


def test_the_points_of_every_hit_add_up_and_the_order_does_not_depend_on_the_limits(app, docs):
    for n in range(25):
        write(docs / f"{n}.txt", prose(n, 3))
    app.index()
    hits = app.query(QUESTION, explain=True, limit=30)
    assert len(hits) == 30
    assert was_read(hits)
    for hit in hits:
        assert sum(part["points"] for part in hit["why"]) == pytest.approx(hit["score"], abs=1e-4)
    for limit in (1, 3):
        assert names(app.query(QUESTION, limit=limit, per_file=1)) == names(hits)[:limit]


def test_spare_passages_of_a_few_long_files_take_no_other_files_place(app, docs):
    for name in "wxyz":
        write(docs / f"{name}.md", "".join(f"# Part {name}{n}\nA customer's husband, number {n}.\n" for n in range(9)))
    app.index()
    assert len(set(names(app.query(QUESTION, limit=9, per_file=1)))) == 9


@pytest.mark.parametrize(
    "query", ["ERR_4471 of the customers", "garden plan", '"customers" want', "printer paper", QUESTION * 5]
)
def test_a_code_a_name_a_phrase_a_clear_winner_or_a_long_query_is_read_closely_only_on_request(app, query):
    assert not was_read(app.query(query, explain=True))
    assert was_read(app.query(query, explain=True, rerank=True))


def test_the_settings_turn_it_off_unless_it_is_asked_for(app, home, models):
    assert was_read(app.query(QUESTION, explain=True))
    other = App(home, models, Settings(close_reading=False))
    assert not was_read(other.query(QUESTION, explain=True))
    assert was_read(other.query(QUESTION, explain=True, rerank=True))


def test_a_question_with_no_answer_gets_only_weak_hits(app):
    assert app.answer("how much does my husband's pension pay")["weak"]
    assert not app.query("should I tell my boss that my spouse applied to a client", rerank=True)[0]["weak"]


def test_an_answer_in_front_matter_is_shown(app, docs):
    summary = "summary: Swifts sleep while they fly, and may not land for ten months."
    write(docs / "clipping.md", f"---\nsource: https://example.com/a\n{summary}\n---\n\n{INVOICE}{GARDEN}{BATTERY}")
    app.index()
    hit = app.api().search("which bird stays in the air for most of a year", rerank=True).hits[0]
    assert summary in printed(hit)


def test_a_sentence_is_shown_whole_however_its_lines_are_wrapped(app, docs):
    lines = ["Swifts are the birds", "that sleep while", "they fly, and", "that may not land", "for ten months."]
    write(docs / "wrapped.md", INVOICE + "\n".join(lines) + "\n" + GARDEN)
    app.index()
    shown = printed(app.api().search("which bird stays in the air for most of a year", rerank=True).hits[0])
    assert all(line in shown for line in lines)


@pytest.mark.parametrize("query", ["\u200b", "?", "word " * 400])
def test_odd_queries_and_files_with_nothing_to_read_do_no_harm(app, docs, query):
    write(docs / "12345.md", "<br> [](https://example.com) ***\n")
    write(docs / "word.bin", b"\0\1\2\3" * 100)
    app.index()
    assert app.query(query, rerank=True, limit=20)


def test_the_best_hit_shows_what_is_around_its_sentence_and_other_hits_less(app):
    hit = app.api().search(QUESTION).hits[0]
    first, second = "\n".join("".join(span.text for span in line) for line in render([hit, replace(hit)], False)).split(
        "a.md"
    )[1:]
    assert all(line in first for line in HANDBOOK.splitlines()[1:])
    assert ANSWER in second
    assert len(second.splitlines()) <= 4


def test_text_with_no_full_stops_is_shown_only_around_its_best_word(app, docs):
    talk = "and so we went on about the budget and the plan you know " * 8
    write(docs / "talk.txt", f"{talk}swifts sleep in flight {talk}\n")
    app.index()
    shown = printed(app.api().search("which bird naps in the air", rerank=True).hits[0])
    assert "swifts sleep in flight" in " ".join(shown.split())
    assert shown.count("…") == 2


def test_an_answer_in_a_passage_that_is_all_front_matter_is_shown(app, docs):
    summary = "summary: Swifts sleep while they fly, and once they leave the nest they may not land for ten months."
    fields = "".join(f"field{n}: value {n}\n" for n in range(90))
    write(docs / "clipping.md", f"---\n{summary}\n{fields}---\n\n{INVOICE}")
    app.index()
    for query in ("which bird stays in the air for most of a year", "swifts nest"):
        assert summary in printed(app.api().search(query).hits[0])


def test_another_language_is_read_by_the_indexs_own_engine_and_english_by_the_close_reader_too(home, models, docs):
    write(docs / "a.md", HANDBOOK)
    write(docs / "b.md", "Die Heizung wird im Oktober eingeschaltet. Mauersegler schlafen während des Fluges.\n")
    write(docs / "c.md", "Die Miete wird jeden Monat überwiesen, und die Nebenkosten einmal im Jahr.\n")
    app = App(home, models, Settings(close_reading=True))
    app.index(docs, choice={"engine": "hare-small"})
    english = app.query(QUESTION, explain=True)[0]
    german = app.query("welcher Vogel ruht sich beim Fliegen aus", explain=True)[0]
    assert names([english, german]) == ["a.md", "b.md"]
    assert ("close_tokens" in why(english), "close_tokens" in why(german)) == (True, False)
    assert german["text"][slice(*german["sentence"])] == "Mauersegler schlafen während des Fluges."


def test_characters_that_the_model_does_not_know_match_nothing(app, engine, docs):
    write(docs / "thai.md", "ประชุมงบประมาณ ☃ 🎉\n")
    app.index()
    assert app.answer("🦄")["weak"]
    assert engine.query_tokens("a 🦄 b").starts == [0, 4]


def test_a_file_that_is_only_front_matter_shows_its_field_and_its_title_keeps_its_quotes(app, docs):
    write(docs / "240.md", "---\ntitle: \"Notes on 'qualia'\"\ndescription: A course on consciousness\n---\n")
    app.index()
    hit = app.api().search("philosophy of mind class").hits[0]
    assert hit.location.headings == ("Notes on 'qualia'",)
    assert "A course on consciousness" in printed(hit)
