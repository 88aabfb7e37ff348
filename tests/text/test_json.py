"""The words behind JSON's escapes, and behind journald's arrays of bytes."""

import json

import pytest
from made_up import letters, pem
from reading import passages_in, read_in_steps
from support import stored, write

from hare_cli.text.secrets.values import MASK


def text_of(name, content):
    return "\n".join(passage.text for passage in passages_in(name, content))


def journal(*messages):
    entries = (
        {"__CURSOR": f"i={n}", "__REALTIME_TIMESTAMP": f"{1772000000 + n}000000", "PRIORITY": "3", "MESSAGE": message}
        for n, message in enumerate(messages)
    )
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (r"Schl\u00fcssel \ud83d\udd11 \u0434\u0430", "Schlüssel 🔑 да"),
        (r"one\r\ntwo\tthree a\/b", "one two three a/b"),
        (r"Schl\u00c3\u00bcssel \u00f0\u009f\u0094\u0091", "Schlüssel 🔑"),  # as Facebook writes them
        (r"Spa\u00df\u00a0da", "Spaß\u00a0da"),
        (r"C:\\new \u0022a\"", r"C:\\new \"a\""),
        (r"half \ud83d", "half ?"),
        (r"no \x escape", r"no \x escape"),
    ],
)
def test_escapes(written, read):
    for shape in ('{{"a": "{}", "b": 1}}', '[\n  "{}",\n  2\n]'):
        assert text_of("a.JSON", shape.format(written)) == shape.format(read)


def test_secrets_behind_escapes_are_masked():
    secret = letters(20)
    key = pem()
    escaped = "".join(f"\\u{ord(letter):04x}" for letter in "password")
    content = json.dumps({"note": f"Log in.\npassword = {secret}\nBye", "file": key, "after": "plain words"}, indent=1)
    for text in (text_of("a.json", content), text_of("a.json", f'{{"a": 1, "{escaped}": "{secret}"}}')):
        assert MASK in text
        assert secret not in text
        assert key.split("\n")[1] not in text
    assert "plain words" in text_of("a.json", content)


def test_data_costs_no_more_to_encode():
    numbers = json.dumps([[n, n * 1.5] for n in range(500)])
    assert all(passage.is_generated for passage in passages_in("points.json", numbers))
    assert all(passage.is_generated for passage in passages_in("package-lock.json", '{"a": "b\\nc"}'))
    log = journal(*(f'job "{n}" failed\nagain' for n in range(40)))
    assert all(passage.templates for passage in passages_in("journal.json", log))


def test_arrival_does_not_matter():
    content = json.dumps([f"Schlüssel {n}\nfür das Büro" for n in range(150)])
    assert read_in_steps("a.json", content, 301) == passages_in("a.json", content)


@pytest.mark.parametrize("name", ["a.jsonl", "a.log", "a.json"])
def test_only_a_journal_s_text_is_read_from_bytes(name):
    text = text_of(name, journal(list("\x1b[31mkäse\x1b[0m\r".encode()), [list(b"one\r"), "two"], [0, 1, 2]))
    assert "käse" in text
    assert "one" in text
    assert "0,1,2" in text.replace(" ", "")
    assert "104" in text_of(name, '{"SIZES": [104, 105]}\n')


def test_a_journal_s_bytes_in_search_events_and_standing_queries(app, docs, home, cli):
    secret = letters(20)
    said = list(f"\x1b[31mthermostat unreachable\x1b[0m password={secret}".encode())
    path = write(docs / "journal.jsonl", journal("started", said, "stopped"))
    app.index(docs)
    assert [hit["line"] for hit in app.keyword("thermostat")] == [2]
    assert not stored(home, secret)
    for shown in (
        repr(app.api().events()),
        cli.run("tail", path, "--no-daemon", "--query", '"thermostat unreachable"').stdout,
    ):
        assert "thermostat unreachable" in shown
        assert secret not in shown
