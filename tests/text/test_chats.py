"""A chat's message has its sender and date, as mail has."""

import json
from datetime import datetime

import pytest
from files_of import zipped
from made_up import letters
from reading import passages_in, read_in_steps
from support import append, assert_same_index, prose, write

from hare_cli.screen.passage import FOR_THE_BEST_HIT, excerpt, whole_passage
from hare_cli.text.formats.sniff import sniff

SLACK = {"user": "U1", "type": "message", "ts": "1770109200.000100", "text": "Für dich:\nthe key"}
SLACK |= {"user_profile": {"real_name": "Anna Lee"}, "files": [{"id": "F1", "name": "plan.pdf"}]}
DISCORD = {"id": "1", "timestamp": "2026-02-03T10:00:00.1234567+01:00", "timestampEdited": None}
DISCORD |= {"content": "Für dich:\nthe key", "author": {"name": "al", "nickname": "Anna Lee", "roles": [{"id": "2"}]}}
DISCORD |= {"attachments": [{"id": "3", "fileName": "plan.pdf"}]}
TELEGRAM = {"id": 1, "type": "message", "date": "2026-02-03T10:00:00", "date_unixtime": "1770109200"}
TELEGRAM |= {"from": "Anna Lee", "file": "plan.pdf", "text": ["Für dich:\nthe ", {"type": "bold", "text": "key"}]}
FACEBOOK = {"sender_name": "Anna Lee", "timestamp_ms": 1770109200000, "content": "FÃ¼r dich:\nthe key"}
FACEBOOK |= {"files": [{"uri": "plan.pdf"}]}
CHAT = """\
02/03/2025, 09:00 - Bob Stone: The boiler is leaking
02/03/2025, 09:01 - Anna Lee: oh no
02/03/2025, 09:02 - Bob Stone: and the hedge needs a trim
20/03/2025, 18:30 - Anna Lee: The plumber comes on Friday
to mend the boiler
05/04/2025, 08:00 - Bob Stone: The plumber has been
"""


def messages_in(name, content):
    places = [passage.place for passage in passages_in(name, content) if passage.place]
    return [(sent.sender, sent.time) for place in places for sent in place.messages]


@pytest.mark.parametrize(
    "stamp",
    [
        "\u200e[3/14/26, 7:48:00\u202fPM] ",
        "[14.03.26,\u00a019:48:00]\u00a0",
        "[14-03-2026 19:48:00] ",
        "[2026/3/14 下午7:48:00] ",
        "[2026. 3. 14. 오후 7:48:00] ",
        "[14/3/2569 BE, 19:48:00] ",
        "14/03/2026 19:48:00: ",
        "14/3/26, 7:48\u202fp.\u00a0m. - ",
        "14/03/2026 à 19:48 - ",
        "14.3.2026 klo 19.48 - ",
        "14.03.26, 7:48 abends - ",
        "14.03.26 г., 19:48 ч. - ",
        "14/03/26, 7:48 in the evening - ",
        "14.03.2026 ÖS 7:48 - ",
        "١٤\u200f/٣\u200f/٢٠٢٦، ٧:٤٨ م - ",
    ],
)
def test_whatsapp_s_locales(stamp):
    text = f"{stamp}~\u202fAnna Lee: one: two\nthree\n{stamp}\u202a+44\u00a07700\u00a0900482\u202c: four\n"
    expected = [("Anna Lee", "2026-03-14 19:48:00"), ("+44 7700 900482", "2026-03-14 19:48:00")]
    assert messages_in("WhatsApp.txt", text) == expected
    assert messages_in("_CHAT.TXT", text.replace("\n", "\r\n").encode("utf-16")) == expected


@pytest.mark.parametrize(
    ("dates", "time", "first"),
    [
        (["1/2/26"] * 3000 + ["1/13/26"], "09:00", "2026-01-02 09:00"),
        (["1/2/26", "13/2/26"], "12:00 AM", "2026-02-01 00:00"),
        (["1/2/26", "1/3/26", "2/1/26"], "09:00", "2026-01-02 09:00"),
        (["26/01/02", "26/01/03"], "09:00", "2026-01-02 09:00"),
        (["1/2/26"], "12:00 PM", "2026-01-02 12:00"),
        (["1/2/26"], "09:00", "2026-02-01 09:00"),
    ],
)
def test_the_whole_chat_decides_the_order_of_day_and_month(dates, time, first):
    text = "".join(f"{date}, {time} - Anna: hello\n" for date in dates)
    assert messages_in("WhatsApp.txt", text)[0] == ("Anna", f"{first}:00")


def test_logs_and_other_json_are_no_chats():
    for line in ("[2026-03-14 19:48:02] production.{}: down", "14/03/2026, 19:48 - {}: down"):
        assert sniff("whatsapp/out.txt", f"{line}\n{line}\n".format("ERROR", "INFO").encode()).name == "plain"
    assert sniff("a.json", b'[{"ts": "1770109200.5", "text": "a"}]').name == "json_text"


@pytest.mark.parametrize("indent", [None, 1, 4])
@pytest.mark.parametrize("message", [SLACK, DISCORD, TELEGRAM, FACEBOOK])
def test_exports_in_json(message, indent):
    content = json.dumps([message] * 30 if message is SLACK else {"messages": [message] * 30}, indent=indent)
    passages = passages_in("a.json", content)
    assert set(messages_in("a.json", content)) == {("Anna Lee", "2026-02-03 09:00:00Z")}
    said = "[2026-02-03 09:00:00 UTC] Anna Lee: Für dich: the key plan.pdf"
    before = passages[0].text[: passages[0].text.index(said)]
    assert any(key in content.split("\n")[passages[0].line - 1 + before.count("\n")] for key in ('"text"', '"content"'))
    assert read_in_steps("a.json", content, 997) == passages


def test_a_slack_user_is_named_by_another_message():
    bare = {key: value for key, value in SLACK.items() if key != "user_profile"}
    content = json.dumps([bare, SLACK, bare | {"user": "U2"}], indent=4)
    assert [sender for sender, _ in messages_in("a.json", content)] == ["Anna Lee", "Anna Lee", "U2"]


def test_secrets_in_messages_are_masked():
    secret = letters(20)
    content = json.dumps([SLACK | {"text": f"Log in.\npassword: {secret}"}], indent=4)
    assert secret not in repr(passages_in("a.json", content))


@pytest.mark.parametrize("name", ["WhatsApp Chat with Bob.txt", "WhatsApp Chat - Bob.zip"])
def test_asking_by_sender_and_time(app, docs, name):
    write(docs / name, zipped({"_chat.txt": CHAT}) if name.endswith("zip") else CHAT)
    write(docs / "manual.md", "The boiler has a valve, which a plumber can change.\n")
    app.index(docs)
    hsearch = app.api()

    def found(query, **options):
        hits = [hit.location for hit in hsearch.search(query, **options).hits if hit.location.sender]
        return [(at.line, at.sender, f"{datetime.fromisoformat(at.date).astimezone():%d %b %H:%M}") for at in hits]

    assert found("hedge") == [(3, "Bob Stone", "02 Mar 09:02")]
    assert found("boiler from:anna") == [(5, "Anna Lee", "20 Mar 18:30")]
    assert found("the hedge from:anna", mode="keyword") == []
    assert found('"is leaking" from:anna') == []
    assert found("plumber after:2025-04") == [(6, "Bob Stone", "05 Apr 08:00")]
    assert found("what Bob said about the plumber in April 2025")[0] == (6, "Bob Stone", "05 Apr 08:00")
    assert found("what Bob said in March 2025")[0] == (3, "Bob Stone", "02 Mar 09:02")
    assert found("what Anna said in March 2025")[0] == (4, "Anna Lee", "20 Mar 18:30")
    assert [(line.location.line, line.location.sender) for line in hsearch.lines("boiler from:bob")] == [
        (1, "Bob Stone")
    ]
    assert len(hsearch.items().items) == 2
    assert [item.location.line for item in hsearch.items(query="from:anna").items] == [4]


def test_a_chat_that_grows_ends_as_a_fresh_one(app, docs, fresh):
    path = write(docs / "_chat.txt", f"[01/02/2026, 09:00:00] Anna: {prose(1, 30)}[01/02/2026, 09:")
    app.index(docs)
    for more in (f"01:00] Bob: {prose(2, 30)}", "[01/13/2026, 09:00:00] Anna: walrus\n"):
        append(path, more)
        app.index()
    assert_same_index(app.snapshot(), fresh(docs))


def test_lines_agree_with_a_plain_search(app, docs):
    texts = {
        "slack.json": json.dumps([SLACK] * 150, indent=4),
        "data.json": json.dumps([{"text": f"Für {n}\nthe key"} for n in range(900)], indent=1),
        "paper.tex": 'F\\"ur\nthe key\n',
        "_chat.txt": CHAT,
    }
    for name, text in texts.items():
        write(docs / name, text)
    app.index(docs)
    for word in ("key", "u00fc", "U1", "}", "boiler"):
        lines = app.api().lines("", regex=word.replace("}", r"\}"))
        numbered = [(name, *pair) for name in texts for pair in enumerate(texts[name].split("\n"), 1)]
        found = [(line.location.path.rpartition("/")[2], line.location.line, line.text) for line in lines]
        assert sorted(found) == sorted(row for row in numbered if word in row[2])


SECRET = "Zq7sWalrus46x"
PIECES = [{"type": "text", "text": "the password: "}, {"type": "code", "text": SECRET}]
BLOCKS = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": PIECES}]}]
WITH_SECRETS = [
    SLACK | {"blocks": BLOCKS, "text": f"the password: `{SECRET}`"},
    TELEGRAM | {"text": PIECES, "text_entities": PIECES},
    DISCORD | {"embeds": [{"fields": [{"name": "**Password**", "value": SECRET}, {"name": "Room", "value": "12"}]}]},
    DISCORD | {"embeds": [{"title": "Password", "description": SECRET}]},
    SLACK | {"attachments": [{"blocks": BLOCKS}]},
    SLACK | {"attachments": [{"fields": [{"title": "Password:", "value": SECRET}]}]},
]


def test_no_line_repeats_what_is_masked(app, docs):
    long = TELEGRAM | {"padding": "x" * 65_000}  # A block would end in one of the messages after it.
    for indent in (None, 0, 1):
        content = json.dumps({"messages": [TELEGRAM, long, *WITH_SECRETS]}, indent=indent)
        write(docs / f"{indent}.json", content)
    write(docs / "joined.json", content.replace("},\n  {", "}, {").replace("[\n  {", "[{"))
    write(docs / "cut.json", json.dumps([SLACK, WITH_SECRETS[1]], indent=1)[:-9])
    for number, message in enumerate(WITH_SECRETS[:2]):
        write(docs / f"last{number}.json", json.dumps([SLACK, message], indent=1).removesuffix("\n]") + "]")
    write(docs / "a.jsonl", "".join(json.dumps(message) + "\n" for message in WITH_SECRETS[:2]))
    write(docs / "a.vtt", f"WEBVTT\n\nNOTE the password:\n{SECRET}\n\n00:01.000 --> 00:02.000\nHello\n")
    for path in docs.iterdir():
        assert SECRET not in repr(passages_in(path.name, path.read_text())), path.name
    app.index(docs)
    lines = list(app.api().lines("", regex="Walrus|password|from"))
    assert [line.location.path for line in lines if SECRET in line.text] == []
    assert any(line.text.strip() == '"from": "Anna Lee",' for line in lines)


def test_a_field_keeps_its_name_and_slack_s_entities_are_decoded():
    content = json.dumps([SLACK | {"text": "Q&amp;A &lt;draft&gt; &amp;lt;"}, WITH_SECRETS[2]], indent=1)
    text = "".join(passage.text for passage in passages_in("a.json", content))
    assert "Q&A <draft> &lt;" in text
    assert "Room: 12" in text


@pytest.mark.parametrize(
    ("first", "second", "is_masked"),
    [
        ("the password:", SECRET, True),
        ("password:", "sunflower", True),
        ("what is the wifi password?", SECRET, True),
        ("what is the wifi password?", "dunno", False),
        ("I forgot my password:", "stork never mind", False),
    ],
)
def test_a_password_in_the_next_message(first, second, is_masked):
    messages = [SLACK | {"text": text, "files": []} for text in (first, second)]
    chats = [("a.json", json.dumps(messages, indent=indent)) for indent in (None, 1)]
    for stamp in ("14/03/2024, 10:02 - ", "\u200e[3/14/26, 7:48:00\u202fPM] "):
        chats.append(("_chat.txt", f"{stamp}Bob: {first}\n{stamp}Ann: {second}\n"))
    for name, content in chats:
        assert (second not in repr(passages_in(name, content))) == is_masked, content


@pytest.mark.parametrize(
    ("line", "format"),
    [
        ("[01/20/19 11:25] John Doe", "whatsapp"),
        ("[13/03/24 11:25:01] Ann Lee", "whatsapp"),
        ("[2024/3/13 下午1:25:01] 小明", "whatsapp"),
        ("[01/20/19 11:25] 🤓", "whatsapp"),
        ("06.08.2016, 13:30 - Misty", "whatsapp"),
        ("3/13/24, 1:25 PM - +44 7700 900482", "whatsapp"),
        ("[13/03/24 11:25:01] Nginx", "plain"),
        ("[13/03/24 11:25:01] Task Scheduler", "plain"),
        ("[2024-03-13 11:25:01] Ann Lee", "plain"),
        ("2024-03-13 11:25 - Rsync", "plain"),
        ("13/03/2024, 11:25 - sshd", "plain"),
    ],
)
def test_a_chat_with_one_sender_is_told_from_a_log(line, format):
    assert sniff("a.txt", f"{line}: hello\n{line}: again\n".encode()).name == format


def test_a_hit_in_json_has_no_padding(app, docs):
    messages = [TELEGRAM | {"text": text, "file": ""} for text in ("a heron", "", "on the roof")]
    write(docs / "a.json", json.dumps(messages, indent=1))
    app.index(docs)
    hit = app.api().search("heron").hits[0]
    for rows, count in ((whole_passage(hit), 3), (excerpt(hit, 100, FOR_THE_BEST_HIT), 2)):
        assert ["Anna Lee" in "".join(span.text for span in row) for row in rows] == [True] * count


def test_an_asc_is_asciidoc_only_if_it_looks_so():
    assert sniff("a.ASC", b"[[basics]]\r\n== Basics\r\n").name == "asciidoc"
    for other in (b"-----BEGIN PGP SIGNED MESSAGE-----\n\n== News\n", b"ncols 4\nnrows 6\n"):
        assert sniff("a.asc", other).name == "plain"
