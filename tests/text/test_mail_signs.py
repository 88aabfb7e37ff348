"""Mail and archives whose names or first bytes are unusual."""

import base64

import pytest
from files_of import members_of, message, tarred, text_of
from support import write

from hare_cli.text.formats.sniff import sniff

BODY = (
    "From \nNote: a bare word\n\nFrom - \nTo: the beach\n\nFrom Russia with love\nYear: 1963\n\n"
    "From 9:00 to 10:30\nWhere: room 3\nWho: all\n"
    "From 2 March 2026\nTo: 9 March\nWho: all\nFrom Monday 2 March 2026\nTo: Friday\nWho: all\n"
)
LETTER = message("Quokka", "The pelican is here.\n", cte="base64")
SEPARATORS = [
    b"From \n",
    b"From - \n",
    b"From -\n",
    b"From a@x.org\n",
    b"From a@x.org 2026-03-03 09:00\n",
    b"From a@b Mon Mar 02 2026\n",
    b"From - Mon Mar 02 2026\n",
    b"From ann Mon Mar  2 2026\n",
    b"From - Mon, 02 Mar 2026\n",
    b"From - March 2, 2026\n",
    b"From MAILER-DAEMON 2026-03-02\n",
    b"From a@x.org Fri Apr 11 15:36:11 2025\n>From - Sat Apr 12 2025 15:59:28\n",
]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_each_kind_of_separator_starts_a_message_and_no_body_does(docs, line_end):
    data = b"".join(separator + message("Plan", BODY) + b"\n" for separator in SEPARATORS)
    texts, reasons = members_of(write(docs / "Inbox", data.replace(b"\n", line_end)))
    assert (len(texts), reasons) == (len(SEPARATORS), {})
    assert all(text.startswith("Subject: Plan\n") and text.endswith(BODY) for text in texts.values())


def test_a_message_is_saved_without_its_separators(app, docs, tmp_path):
    hsearch = app.api()
    hsearch.index(write(docs / "Inbox", SEPARATORS[-1] + LETTER + b"\n"))
    write(docs / "new/1700000000.M1P2.example.pl", LETTER)
    hsearch.index(docs)
    hits = hsearch.search("pelican", mode="keyword").hits
    copies = [hsearch.save(hit, tmp_path / "out") for hit in hits]
    assert [(copy.suffix, copy.read_bytes()) for copy in copies] == [(".eml", LETTER)] * 2


@pytest.mark.parametrize("ending", ["pl", "md", "sh", "txt", "zip", "log"])
def test_a_maildirs_name_can_end_in_any_extension(docs, ending):
    assert "pelican" in text_of(write(docs / f"new/1700000000.M1P2.host.{ending}", LETTER))


@pytest.mark.parametrize(
    ("path", "head", "format"),
    [
        ("/a/06:2,", b"From: Ann\n\nHello", "mail"),
        ("/a/reply", b"From: a@x.org\r\nTo: b@x.org\r\nDate: 3 Mar 2026\r\nSubject: Hi\r\n\r\n", "mail"),
        ("/a/memo", b"From: Ann\nTo: all\nDate: Monday\nSubject: Keys\n\n", "plain"),
        ("/a/new/1700000000.tool.pl", b"use strict;\n", "code"),
        ("/a/new/fix.patch", LETTER, "plain"),
    ],
)
def test_a_message_is_known_by_its_headers(path, head, format):
    assert sniff(path, head).name == format


def test_messages_and_reports_inside_a_message(docs):
    parts = [
        b"message/global\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode("Subject: Zoë\n\nNewt".encode()),
        b"message/delivery-status\n\nReporting-MTA: dns; x.org\n\nDiagnostic-Code: smtp; 552 mailbox full",
        b"message/global-headers\n\nSubject: Lost letter",
    ]
    head = b"Subject: Returned\nContent-Type: multipart/report; boundary=b\n\n"
    data = head + b"".join(b"--b\nContent-Type: %b\n" % part for part in parts) + b"--b--\n"
    texts, _ = members_of(write(docs / "a.eml", data))
    assert texts["Zoë.eml"] == "Subject: Zoë\n\nNewt\n"
    assert "552 mailbox full" in texts[None]
    assert "Lost letter" in texts[None]


@pytest.mark.parametrize("name", ["PKG-INFO", "BZh9.txt"])
def test_a_tars_first_name_is_no_signature(docs, name):
    assert members_of(write(docs / "a.tar", tarred({name: "A jackal.\n"}))) == ({name: "A jackal.\n"}, {})
