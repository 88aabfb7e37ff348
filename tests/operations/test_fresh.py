import os
import subprocess
import time
from pathlib import Path

import pytest
from support import BATTERY, GARDEN, INVOICE, App, append, assert_same_index, names, stored, wait_for, write

from hare_cli.operations import fresh as catching_up
from hare_cli.system.settings import Settings


@pytest.fixture(params=["resident", "new process"])
def app(home, models, docs, request):
    """Its budget is long enough for a busy machine."""
    app = App(home, models, Settings(fresh_seconds=60))
    app.library.is_resident = request.param == "resident"
    write(docs / "a.md", BATTERY)
    app.index(docs)
    app.query("warm up")
    yield app
    notes = catching_up._notes[app.current]
    notes.latest.cancelled.set()
    notes.latest.over.wait()
    if notes.watcher:
        notes.watcher.close()


def a_second_later():
    time.sleep(1)


def test_a_query_takes_in_what_has_changed(app, docs, fresh):
    write(docs / "new" / "b.md", GARDEN)
    append(docs / "a.md", INVOICE)
    a_second_later()
    answer = app.answer("growing flowers", mode="semantic")
    assert (names(answer["hits"])[0], answer["behind"], answer["waiting"]) == ("b.md", [], 0)
    assert names(app.keyword("kitchen")) == ["a.md"]

    write(docs / "draft", "A walrus.\n").replace(docs / "a.md")
    (docs / "new").rename(docs / "old")
    a_second_later()
    assert [hit["path"] for hit in app.keyword("walrus tulip battery")] == [str(docs / "a.md"), str(docs / "old/b.md")]
    assert_same_index(app.snapshot(), fresh(docs))


def test_the_rules_hold(app, docs, home):
    write(Path(os.environ["HSEARCH_CONFIG"]), 'exclude = ["*.diary"]')
    write(docs / ".gitignore", "*.tmp\n")
    for name in ("a.diary", "a.tmp", ".hidden", "id_rsa", "b"):
        write(docs / name, "zqwalrus\n" if name != "b" else GARDEN)
    a_second_later()
    assert names(app.keyword("zqwalrus tulip")) == ["b"]
    assert not stored(home, "zqwalrus")
    subprocess.run(["git", "init", "-q", docs], check=True)
    a_second_later()
    assert names(app.keyword("tulip")) == ["b"]
    write(docs / ".git/info/exclude", "b\n")
    a_second_later()
    assert app.keyword("tulip") == []


def test_when_time_runs_out_it_answers_and_says_what_is_behind(app, docs):
    write(docs / "b.md", GARDEN)
    a_second_later()
    app.library.settings = Settings(fresh_seconds=1)
    with app.current.locked():
        answer = app.answer("battery tulip", mode="keyword")
    assert names(answer["hits"]) == ["a.md"]
    assert answer["behind"] in ([str(docs / "b.md")], [str(docs)])
    app.library.settings = Settings(fresh_seconds=60)
    assert names(app.keyword("tulip")) == ["b.md"]


def test_a_followed_file_is_left_to_its_follower_and_not_forgotten(app, docs):
    with app.library.following(app.current, [str(docs / "a.md")]):
        append(docs / "a.md", GARDEN)
        a_second_later()
        assert app.keyword("tulip") == []
    assert names(app.keyword("tulip")) == ["a.md"]


def test_from_the_command_line(cli, docs):
    write(docs / "a.md", BATTERY)
    write(Path(os.environ["HSEARCH_CONFIG"]), "fresh-seconds = 60")
    cli.run("index", docs)
    for word, flags in (("walrus", []), ("otter", []), ("badger", ["--no-daemon", "--mode", "keyword"])):
        write(docs / "b.md", f"A {word}.\n")
        wait_for(lambda: time.time() > (docs / "b.md").stat().st_mtime + 1)
        assert cli.run("query", word, "-l", *flags).stdout == f"{docs}/b.md\n"
