"""Secrets, from the file to the screen."""

import json
import shutil
from email.message import EmailMessage

import pytest
from made_up import GITHUB, HEX, KEY, KEY_LINES, PASSWORD
from support import BATTERY, GARDEN, append, assert_same_index, names, prose, stored, write

ALL = (GITHUB, HEX, PASSWORD, *KEY_LINES)


def test_no_secret_is_stored_or_shown_and_the_text_around_it_keeps_its_lines(app, home, docs):
    before = prose(0, 200)
    runbook = write(docs / "runbook.md", f"{before}{KEY}The walrus is at postgres://app:{PASSWORD}@db/app\n")
    write(docs / "app.log", (json.dumps({"msg": "badger", "token": HEX}) + f"\npush {GITHUB} ok\n").encode("utf-16"))
    write(docs / "page.html", f"<p>An otter.<pre>{KEY}</pre>")
    (mail := EmailMessage()).set_content(f"A heron sent this.\n\n{KEY}", cte="base64")
    write(docs / "mail.eml", bytes(mail))
    write(docs / "export.csv", "name,url,username,password,note\nbank,https://a.org,ana,x,zqprivatenote\n")
    write(docs / "Copy of credentials.json", '{"a": "zqprivatenote"}')
    summary = app.index(docs)
    assert (summary["files_added"], summary["skipped"]) == (4, {"secret": 2})
    assert stored(home, "walrus", "zqprivatenote", *ALL) == {"walrus"}

    [hit] = app.keyword("walrus", context=40)
    assert hit["line"] == runbook.read_text().count("\n")
    assert hit["text"].endswith("postgres://app:[masked]@db/app")
    inside_the_key = app.call("read", path=str(runbook), start_line=hit["line"] - 9, end_line=hit["line"])
    shown = json.dumps([hit, inside_the_key, *(app.keyword(word, context=40) for word in ("badger", "otter", "heron"))])
    assert [secret for secret in ALL if secret in shown] == []
    assert all(word in shown for word in ("badger", "otter", "heron"))


def test_a_secret_that_arrives_in_pieces_leaves_no_trace(app, fresh, home, docs):
    log = write(docs / "a.log", GARDEN)
    text = f"{KEY}The password is zqSwordfish9 now\n"
    for start, end in ((0, 100), (100, 700), (700, len(text) - 6), (len(text) - 6, len(text))):
        append(log, text[start:end])
        app.index(docs)
    assert stored(home, "zqSwordfish", "zqswordfish", *(line[:8] for line in KEY_LINES)) == set()
    assert_same_index(app.snapshot(), fresh(docs))


def test_standing_queries_mask_and_a_kept_pipe_stays_as_it_was_written(app, home, docs):
    pipe, secret = write(home / "streams" / "secrets", ""), write(docs / ".env", "")
    text = f"token={GITHUB}\n{KEY}"
    with app.following(pipe, secret, queries="anything", threshold=-1) as events:
        append(pipe, text)
        append(secret, "SOMETHING=zqplain\n")
    shown = [event["text"] for event in events if event["event"] == "match"]
    assert (shown[0], set(shown[2:-1]), len(shown)) == ("token=[masked]", {"[masked]"}, text.count("\n"))
    assert pipe.read_text() == text
    assert stored(home, "zqplain", *ALL) == set()


def test_naming_a_file_is_not_enough_and_the_flag_can_be_taken_back(app, home, docs):
    paths = [write(docs / "id_rsa", KEY), write(docs / "backup.txt", KEY), write(docs / "note", f"Use {GITHUB} now")]
    assert app.index(*paths)["skipped"] == {"secret": 2}
    assert "--include-secrets" in app.tail(paths[0])["files"][0]["skipped"]
    assert stored(home, *ALL) == set()
    app.index(paths[0], paths[2], include_secrets=True)
    app.index(docs)
    assert [names(app.keyword(f'"{secret}"'))[0] for secret in (GITHUB, KEY_LINES[0])] == ["note", "id_rsa"]
    assert app.status()["with_secrets"] == [str(paths[0]), str(paths[2])]
    app.index(include_secrets=False)
    assert stored(home, *ALL) == set()


@pytest.mark.parametrize("how", ["deleted", "ignored", "edited", "excluded"])
def test_text_that_is_gone_leaves_every_index_by_the_end_of_the_next_run(app, home, docs, how):
    write(docs / "keep", prose(0, 300))
    path = write(docs / "a", BATTERY + "zqxjkvbw\n")
    app.index(docs)
    other = shutil.copytree(app.current.folder, home / "indexes" / "other")
    (other / "index.json").write_text(json.dumps(json.loads((other / "index.json").read_text()) | {"built": 1}))
    assert stored(home, "zqxjkvbw")
    {
        "deleted": path.unlink,
        "ignored": lambda: write(docs / ".gitignore", "a"),
        "edited": lambda: write(path, BATTERY),
        "excluded": lambda: None,
    }[how]()
    app.index(docs, exclude=["a"] * (how == "excluded"))
    assert stored(home, "zqxjkvbw", "river") == {"river"}


def test_a_secret_in_a_name_is_not_searchable_and_the_rest_of_the_name_is(app, docs):
    app.index(write(docs / "lease (password Zq55mmQa7x!).txt", GARDEN).parent)
    assert names(app.keyword("lease")) == ["lease (password Zq55mmQa7x!).txt"]
    assert app.keyword("Zq55mmQa7x") == []
