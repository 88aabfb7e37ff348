"""The engine that a new index takes, and the advice for an existing one."""

import errno

import pytest
from support import BATTERY, GARDEN, INVOICE, append, names, wait_for, write

from hare_cli.engines.spec import EngineError
from hare_cli.text import language
from hare_cli.text.language import Prose

ENGLISH = BATTERY + GARDEN + INVOICE
GERMAN = "Die Heizung im Keller tropft seit gestern, und der Klempner kommt erst am Freitag vorbei.\n"
RUSSIAN = "Поезд в Казань отправляется завтра утром, билеты лежат в верхнем ящике стола.\n"
CHINESE = "奶奶的饺子要用猪肉和白菜做馅，包好以后在开水里煮八分钟。\n"


def varied(text, size):
    """Not the very same line again and again, which would look like a log."""
    words = text.split()
    return (
        "".join(" ".join(words[n % 5 :] + words[: n % 5]) + " " for n in range(size // len(text.encode()) + 1)) + "\n"
    )


@pytest.mark.parametrize(
    ("text", "share"),
    [
        (ENGLISH, 0),
        ("We met Zbigniew Wrzesniewski and Nguyen Thi Huong at the PostgreSQL stand, and they liked it. ", 0),
        ("x = frobnicate(qux_ptr, nbytes); if (!x) goto errout; ", 0),
        (GERMAN, 1),
        (RUSSIAN, 1),
        (CHINESE, 1),
        ("Le train pour la capitale part demain matin, et les billets sont dans le tiroir du bureau. ", 1),
    ],
)
def test_what_counts_as_foreign_prose(text, share):
    prose = Prose()
    prose.add(varied(text, 3000))
    assert prose.foreign_share == share


@pytest.mark.parametrize(
    ("english", "german", "engine"),
    [(9000, 3000, "hare-small"), (17000, 3000, "hare-mini"), (0, 1500, "hare-mini"), (0, 2500, "hare-small")],
)
def test_a_new_index_goes_by_a_fifth_of_the_prose(app, docs, english, german, engine):
    write(docs / "a.txt", varied(ENGLISH, english) if english else "")
    write(docs / "b.txt", varied(GERMAN, german).encode("cp1252"))
    write(
        docs / "c.log", "".join(f"2026-01-05 12:00:{n % 60:02} INFO the worker took the next job\n" for n in range(900))
    )
    app.index(docs)
    assert app.status()["engine"] == engine
    assert [engine in note for note in app.notes] == ([True] if engine == "hare-small" else [])


def test_what_is_left_out_has_no_say(app, docs):
    write(docs / "a", varied(ENGLISH, 3000))
    for name in (".hidden", "drafts/b", "ignored"):
        write(docs / name, varied(GERMAN, 9000))
    write(docs / ".ignore", "ignored\n")
    app.index(docs, exclude=["drafts"])
    assert (app.status()["engine"], app.notes) == ("hare-mini", [])


def test_documents_and_tailed_files_count_and_meaning_crosses_languages(app, docs):
    app.tail(write(docs / "1.html", f"<meta charset=utf-8><p>{varied(RUSSIAN, 3000)}"))
    for name, text in {"2": GERMAN, "3": CHINESE, "4": GARDEN}.items():
        write(docs / name, text)
    app.index(docs)
    asked = {"где проездные документы": "1.html", "Wasser läuft aus": "2", "dumpling recipe": "3", "цветы осенью": "4"}
    assert {query: names(app.query(query))[0] for query in asked} == asked


def test_an_existing_index_never_switches_but_is_told(app, docs):
    write(docs / "a", varied(ENGLISH, 3000))
    app.index(docs)
    write(docs / "b", varied(GERMAN, 3000))
    app.index()
    assert app.status()["engine"] == "hare-mini"
    assert ["hsearch index --engine hare-small" in note for note in app.notes] == [True, True]
    app.events.clear()
    assert app.index(choice={"engine": "hare-small"})["files_added"] == 2
    app.index(choice={"engine": "hare-mini"})
    assert (app.status()["engine"], app.notes) == ("hare-mini", [])


def test_without_the_download_it_takes_hare_mini(app, engine, docs, monkeypatch):
    def fetch(*_):
        raise EngineError("can't download it")

    monkeypatch.setattr("hare_cli.engines.recurrent.engine.fetch", fetch)
    monkeypatch.setattr(app.models, "_engines", {(engine.spec, "auto"): engine})
    write(docs / "b", varied(GERMAN, 3000))
    assert app.index(docs)["files_added"] == 1
    assert (app.status()["engine"], "can't download it" in app.notes[0]) == ("hare-mini", True)


def test_a_stream_that_proves_foreign_is_told_once_and_raises_no_false_task(app, docs):
    path = write(docs / "a", "")
    with app.following(path, queries="action item", judge="none") as events:
        append(path, "Ana: Buenos días a todos, empezamos con la reunión semanal del equipo.\n")
        append(path, varied(GERMAN, 4000))
        wait_for(lambda: any("hare-small" in event.get("text", "") for event in events))
        append(path, varied(GERMAN, 9000) + "Bo: I will send the report to the client by Friday.\n")
    notes = [event["text"] for event in events if event["event"] == "note"]
    assert [sum(words in note for note in notes) for words in ("--engine hare-small", "only in English")] == [1, 1]
    assert [event["speaker"] for event in events if event["event"] == "match"] == ["Bo"]
    for again in (lambda: app.tail(path), app.index, lambda: app.query("猫の病気")):
        app.events.clear()
        again()
        assert "hsearch index --engine hare-small" in app.notes[0]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Ich werde den Bericht bis Freitag an den Kunden schicken.", True),
        ("Я отправлю отчёт завтра.", True),
        ("我明天把报告发给客户。", True),
        ("I'll kubectl rollout nginx in prod.", False),
        ("Ask Zbigniew Wrzesniewski.", False),
        ("Okay um yeah so uh", False),
    ],
)
def test_what_counts_as_a_foreign_sentence(sentence, expected):
    assert language.is_foreign(sentence) == expected


def test_english_does_not_load_the_language_model(monkeypatch):
    monkeypatch.setattr(language, "_identifier", lambda: pytest.fail("the model was loaded"))
    prose = Prose()
    prose.add(varied(ENGLISH, 3000))
    prose.add(GERMAN)
    assert prose.foreign_share == 0
    assert not language.is_foreign("I will send the report to the client by Friday.")


def test_the_word_list_decides_if_a_full_disk_keeps_the_language_model_from_loading(monkeypatch):
    def no_room(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", no_room)
    monkeypatch.setattr(language, "_identifier", language._identifier.__wrapped__)
    assert language._identifier() is None
    assert language.is_foreign(RUSSIAN)
