import os
import random
import struct
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest
from files_of import compound, mbox, members_of, message, text_of, zipped
from made_up import letters
from support import BATTERY, DATA, GARDEN, INVOICE, append, assert_same_index, names, prose, stored, write

from hare_cli.ingest import update
from hare_cli.search import check

PLAN = (DATA / "documents" / "plan.pdf").read_bytes()
INBOX = [
    message("Remote", BATTERY, "1 Jan 2020 09:00 +0100", cte="base64"),
    message("Réunion", f"Les dépenses.\n{GARDEN}", "1 Jan 2023 09:00 +0000", cte="quoted-printable"),
    message("Kitchen", INVOICE, "1 Jan 2026 09:00 +0000", {"plan.pdf": PLAN}),
]


def since(year):
    return datetime(year, 1, 1, tzinfo=UTC).timestamp() - 86400


def test_a_hit_is_one_message(app, docs):
    app.index(write(docs / "Inbox", mbox(*INBOX)))
    hit = app.query("how long does the battery last")[0]
    assert (hit["member"], hit["subject"], hit["sender"]) == ("message 1", "Remote", "Ann Lee <a@x.org>")
    assert hit["date"] == "2020-01-01T08:00:00+00:00"
    assert "tulip" not in hit["text"]
    assert app.keyword("dépenses")[0]["subject"] == "Réunion"
    [attached] = app.keyword("walrus")
    assert (attached["member"], attached["page"], attached["subject"]) == ("message 3/plan.pdf", 2, "Kitchen")
    assert {hit["member"] for hit in app.keyword("Diaz", per_file=2)} == {f"message {n}" for n in (1, 2, 3)}
    assert len(app.keyword("Diaz", per_file=1)) == 1
    assert {hit["member"] for hit in app.query("anything", types=["pdf"])} == {"message 3/plan.pdf"}
    assert app.query("anything", types=["mail"])


def test_context_and_read_stay_in_step_with_a_hits_lines(app, docs):
    path = write(docs / "a.mbox", mbox(*INBOX))
    app.index(path)
    [hit] = app.keyword("tulip", context=3)
    assert (hit["before"], hit["after"]) == ([], [])
    assert (
        app.call("read", path=str(path), start_line=hit["start_line"], end_line=hit["end_line"])["text"] == hit["text"]
    )


@pytest.mark.parametrize("layout", ["mbox", "maildir", "zip"])
def test_since_and_until_go_by_the_messages_date(app, docs, layout):
    files = {f"Mail/{'.Sent/' if n == 1 else ''}cur/17{n}.M1P2.host:2,S": mail for n, mail in enumerate(INBOX)}
    for name, data in {
        "mbox": {"a.mbox": mbox(*INBOX)},
        "maildir": files,
        "zip": {"a.zip": zipped({"a.mbox": mbox(*INBOX)})},
    }[layout].items():
        os.utime(write(docs / name, data), (since(2010), since(2010)))
        (docs / name).parent.with_name("new").mkdir(exist_ok=True) if layout == "maildir" else None
    app.index(docs)

    def subjects(**options):
        return [hit["subject"] for hit in app.query("Diaz", sort="date", **options) if "page" not in hit]

    assert subjects(since=since(2023)) == ["Kitchen", "Réunion"]
    assert subjects(since=since(2021), until=since(2024)) == ["Réunion"]
    assert subjects(until=since(2011)) == []


def test_an_appended_message_costs_only_itself(app, docs):
    path = write(docs / "a.mbox", mbox(*(message(f"Day {n}", prose(n, 40)) for n in range(9))))
    app.index(docs)
    append(path, mbox(message("Tulips", GARDEN)))
    summary = app.index()
    assert (summary["files_resumed"], summary["chunks_encoded"]) == (1, 1)
    assert app.keyword("roses")[0]["member"] == "message 10"


@pytest.mark.parametrize("seed", range(2))
def test_arrival_does_not_matter(app, docs, fresh, monkeypatch, seed):
    monkeypatch.setattr(update, "COMMIT_ROWS", 4)
    rng = random.Random(seed)
    path = write(docs / "Inbox", "")
    attached = [None, {"a.txt": prose(9, 60), "b.bin": b"\0\1\2\3" * 9}, {".env": "A=1"}]
    data = mbox(*(message(f"Day {n}", prose(n, 20), attached=rng.choice(attached)) for n in range(6)))
    cuts = sorted([0, 20, data.index(b"\nFrom a@") + 9, *rng.sample(range(len(data)), 6)])
    for start, end in zip(cuts, [*cuts[1:], None], strict=True):
        append(path, data[start:end])
        summary = app.index(docs)
    assert summary["skipped"] == {"binary": data.count(b"b.bin"), "secret": data.count(b".env")}
    assert_same_index(app.snapshot(), fresh(docs))


@pytest.mark.parametrize("is_long", [False, True])
def test_a_mailbox_that_was_changed_gives_no_stale_hit(app, docs, monkeypatch, is_long):
    monkeypatch.setattr(check, "_LONG_MAILBOX", 0 if is_long else 1 << 30)
    flagged = [b"X-Mozilla-Status: 0000\n" + mail for mail in INBOX]
    path = write(docs / "Inbox", mbox(*flagged))
    app.index(path)
    write(path, mbox(flagged[0], flagged[1].replace(b"0000", b"0009", 1), flagged[2]))  # Thunderbird deletes so.
    assert (len(app.keyword("lasts")), len(app.keyword("tulip"))) == (1, 0)


def test_a_bodys_from_line_starts_no_message(docs):
    body = "Dear Bo,\n\nFrom Monday at 9:30 I am away\nso write.\n>From here on\n"
    texts, _ = members_of(write(docs / "a.mbox", mbox(message("Away", body)).replace(b"\n", b"\r\n")))
    assert [text.partition("\n\n")[2].strip() for text in texts.values()] == [body.replace(">", "").strip()]


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b"  \n"])
def test_line_ends_and_padding(docs, line_end):
    data = mbox(INBOX[0], message("Long", "café " * 40, cte="quoted-printable"))
    saved = data.replace(b"\n", line_end).replace(b"\n  \n", b"\n\n")
    assert text_of(write(docs / "a.mbox", saved)).split() == text_of(write(docs / "b.mbox", data)).split()


def test_headers_have_names_and_a_body_has_no_style_sheet(docs):
    data = (
        b"From: =?utf-8?B?0JjQ?= =?utf-8?B?stCw0L0=?= <i@x.org>\nTo: Robert Zimmerman <r@x.org>\n"
        b"Cc: Zo\xc3\xab <z@x.org>\nContent-Type: text/html; charset=koi8-r\n\n<style>p{color:red}</style><p>\xe4\xc1"
    )
    text = "From: Иван <i@x.org>\nTo: Robert Zimmerman <r@x.org>\nCc: Zoë <z@x.org>\n\nДа\n"
    assert text_of(write(docs / "a.eml", data)) == text
    assert text_of(write(docs / "1.emlx", b"%d\n%b<plist>flags</plist>" % (len(data), data))) == text


def test_one_of_two_alternatives_is_read_and_a_forwarded_message_is_a_member(docs):
    mail = EmailMessage()
    inner = EmailMessage()
    mail.set_content(INVOICE[:27])
    mail.add_alternative(f"<p>{INVOICE}", subtype="html")
    inner["Subject"] = "Bulbs"
    inner.set_content(GARDEN)
    mail.add_attachment(inner)
    mail.add_attachment(b"\0\1", "application", "pkcs7-mime", filename="smime.p7m")
    texts = {None: INVOICE, "Bulbs.eml": f"Subject: Bulbs\n\n{GARDEN}"}
    assert members_of(write(docs / "a.eml", bytes(mail))) == (texts, {"smime.p7m": "encrypted"})


def test_alternatives_that_differ_are_both_read(docs):
    mail = EmailMessage()
    mail.set_content("View this email in your browser.")
    mail.add_alternative("<p>Your booking is confirmed", subtype="html")
    assert (
        text_of(write(docs / "a.eml", bytes(mail))) == "View this email in your browser.\n\nYour booking is confirmed\n"
    )


def test_a_body_that_is_not_the_ascii_that_it_claims(docs):
    body = "Оплатите счёт за квартиру до пятого числа следующего месяца.\n"
    data = b"Content-Type: text/plain; charset=us-ascii\n\n" + body.encode("cp1251")
    assert text_of(write(docs / "a.eml", data)) == body


def test_no_secret_gets_in_by_a_subject_or_an_attachment(app, docs, home):
    one = "ghp_" + letters(36)
    two = letters(24)
    three = letters(24)
    attached = {"credentials.json": f'{{"a": "{two}"}}', "notes.txt": f"{GARDEN}token={three}\n"}
    summary = app.index(write(docs / "a.mbox", mbox(message(f"Key {one}", "As asked.", attached=attached))))
    assert summary["skipped"] == {"secret": 1}
    assert not stored(home, one[4:20], two, three)
    assert one[4:20] not in str(app.snapshot())


def test_outlook(app, docs):
    def storage(skip, texts, numbers=(), **more):
        fixed = bytes(skip) + b"".join(struct.pack("<HH4xq", 3, key, value) for key, value in numbers)
        wide = {f"__substg1.0_{key:04X}001F": text.encode("utf-16-le") for key, text in texts.items()}
        return {"__properties_version1.0": fixed, **wide, **more}

    inner = storage(24, {0x37: "Bulbs"}, **{"__substg1.0_10130102": f"<p>{GARDEN}".encode()})
    parts = {
        "__recip_version1.0_#0": storage(8, {0x3001: "Zoë Diaz", 0x39FE: "z@x.org"}, [(0x0C15, 2)]),
        "__attach_version1.0_#0": storage(8, {0x3707: "a.txt"}, **{"__substg1.0_37010102": INVOICE.encode()}),
        "__attach_version1.0_#1": storage(8, {0x3001: "Bulbs"}, **{"__substg1.0_3701000D": inner}),
    }
    texts = {0x37: "Café", 0x1000: BATTERY, 0x0C1A: "Ann", 0x0C1F: "/O=EXCHANGE/CN=ANN"}
    app.index(write(docs / "a.msg", compound(storage(32, texts, [(0x39, 133_000_000_000_000_000)], **parts))))
    [hit] = app.keyword("backlight")
    assert (hit["subject"], hit["sender"], hit["date"]) == ("Café", "Ann", "2022-06-18T04:26:40+00:00")
    assert "Cc: Zoë Diaz <z@x.org>" in hit["text"]
    assert [app.keyword(word)[0]["member"] for word in ("kitchen", "tulip")] == ["a.txt", "Bulbs.eml"]
    assert names([hit]) == ["a.msg"]
