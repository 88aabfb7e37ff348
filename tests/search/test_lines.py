"""Exact means all: --lines, --regex and --vimgrep."""

import gzip
import random
import re

import pytest
from files_of import pdf
from made_up import letters, pem
from support import append, names, write

from hare_cli import api
from hare_cli.errors import HsearchError


def log_of(count):
    rng = random.Random(0)
    events = ("Failed password for user{} port {}", "Accepted key for user{} port {}", "closed\tafter {} of {} tries")
    return "".join(
        f"Dec 10 06:{n // 60 % 60:02}:{n % 60:02} host sshd[7]: {rng.choice(events).format(n % 9, 1000 + n)}\n"
        for n in range(count)
    )


def found(app, text="", **options):
    lines = app.api().lines(text, **options)
    return [(line.location.path.rpartition("/")[2], line.location.line, line.text) for line in lines]


def test_lines_agree_with_a_plain_search_of_each_line(app, docs, monkeypatch):
    monkeypatch.setattr(api, "_FIRST_LINES", 7)  # So batches end inside files.
    texts = {
        "auth.log": log_of(700),
        "crlf.txt": log_of(30).replace("\n", "\r\n"),
        "events.jsonl": '{"msg": "Failed password", "port": 1001}\n{"msg":"ok"}\n',
        "note.md": "# Failed\n\n    Failed password here\n" + "word " * 900 + "Failed password at last\nno end",
        "table.csv": "port,what\n1002,Failed password\n",
    }
    for name, text in texts.items():
        write(docs / name, text.encode())
    texts |= {"wide.txt": log_of(9), "z.log.gz": log_of(20)}
    write(docs / "wide.txt", texts["wide.txt"].encode("utf-16"))
    write(docs / "z.log.gz", gzip.compress(texts["z.log.gz"].encode()))
    app.index(docs)

    def expected(pattern):
        numbered = ((name, *pair) for name in texts for pair in enumerate(texts[name].splitlines(), 1))
        return [row for row in numbered if re.search(pattern, row[2])]

    for pattern in (r"port 100\d$", r"^ +Failed", r"word Failed", r'"msg":"', "^$", r"end$", r"d\safter", "failed"):
        assert found(app, regex=pattern) == expected(pattern), pattern
    assert found(app, '"failed password"') == expected("Failed password")
    assert found(app, "user3 OR user4 -accepted") == expected("password for user[34]")
    assert found(app, "accep* glob:*.gz") == [row for row in expected("Accepted") if row[0] == "z.log.gz"]
    assert found(app, regex="ACCEPTED", ignore_case=True) == expected("Accepted")


@pytest.mark.parametrize("filler", [0, 700])
def test_a_line_never_gives_a_secret_away(app, docs, filler):
    secret = "ghp_" + letters(36)
    key = pem()
    path = write(
        docs / "app.log", log_of(filler) + f'using token {secret} now\n{{"password": "{secret[4:20]}"}}\n{key}'
    )
    app.index(docs)
    append(path, f"\nusing token {secret} again\n")
    assert [text for _, _, text in found(app, '"using token"')] == [
        "using token [masked] now",
        "using token [masked] again",
    ]
    for part in (secret[4:14], key.split("\n")[3][:20]):
        assert found(app, regex=re.escape(part)) == []


def test_lines_of_a_document_and_of_some_records(app, docs):
    write(docs / "a.pdf", pdf(["Invoice INV-204 is due."]))
    write(docs / "auth.log", log_of(200))
    app.index(docs)
    [line] = app.api().lines("", regex=r"INV-\d+")
    assert (line.location.page, [line.text[slice(*mark)] for mark in line.marks]) == (1, ["INV-204"])
    assert [number for _, number, _ in found(app, "sshd", since="Dec 10 06:01:00", until="Dec 10 06:01:03")] == [
        61,
        62,
        63,
    ]
    (docs / "a.pdf").unlink()
    assert found(app, regex="INV") == []


def test_a_regex_picks_hits(app, docs):
    write(docs / "a.txt", "The boiler costs 410 pounds.\n")
    write(docs / "b.txt", "The roof costs 95 pounds.\n")
    write(docs / "c.txt", "The boiler costs\n5 pounds.\n")
    app.index(docs)
    assert sorted(names(app.query("", regex=r"costs\s\d+"))) == ["a.txt", "b.txt"]
    assert names(app.query("heating", regex=r"costs\s\d+")) == ["a.txt", "b.txt"]
    assert app.query("", regex="BOILER") == []
    with pytest.raises(HsearchError, match="RE2"):
        app.api().search("", regex="(?<=a)b")
    with pytest.raises(HsearchError, match="needs a phrase"):
        list(app.api().lines("type:txt"))


def test_or_in_events_and_in_a_standing_query(app, docs):
    path = write(docs / "auth.log", log_of(90))
    either = len(re.findall("Accepted|closed", log_of(90)))
    assert app.api().events(path, query="accepted OR closed").records == either
    matches = app.filtered("one apple.\ntwo pears.\nthree plums.\n", "apple OR plums", mode="keyword")
    assert [match["text"] for match in matches] == ["one apple.", "three plums."]


def test_the_command_gives_every_line_or_says_how_many_are_left(cli, docs):
    text = log_of(150)
    write(docs / "auth.log", text)
    write(docs / "note.txt", "Failed password once\nand then Failed password again\n")
    cli.run("index", docs)
    expected = [f"auth.log:{n}:{line}" for n, line in enumerate(text.splitlines(), 1) if "Failed password" in line]

    def run(*arguments, **options):
        done = cli.run(*arguments, cwd=docs, **options)
        return done.stdout.splitlines(), done.stderr

    assert run("query", '"Failed password"', "auth.log", "--lines") == (expected, "")
    assert run("query", "--regex", "Failed pass", "--lines", "-c")[0] == [f"auth.log:{len(expected)}", "note.txt:2"]
    lines, said = run("query", "--regex", "Failed pass", "auth.log", "--lines", "-n", 2)
    assert (lines, f"{len(expected) - 2} more matching lines" in said) == (expected[:2], True)

    lines, said = run("query", '"Failed password"', "--vimgrep", "-n", 999, "--per-file", 999)
    assert (len(lines), said) == (len(expected) + 2, "")
    assert "note.txt:2:10:and then Failed password again" in lines
    lines, said = run("query", '"Failed password"', "--vimgrep")
    assert f"{len(expected) + 2 - len(lines)} more matching lines" in said

    assert run("list", "type:txt", "-0")[0] == ["note.txt\0"]
    assert run("list", "-type:txt", "-l")[0] == ["auth.log"]
    lines, said = run("list", "-n", 1)
    assert (len(lines), said) == (1, "hsearch: 1 more; see -n\n")
    assert 'no message is from "anna"' in run("list", "from:anna", status=1)[1]
