"""What must hold for any bytes at all. Each target takes some, and raises if hsearch mishandles them.

test_fuzz.py gives each a short seeded run. For a long, coverage-guided one, see run_atheris.py.
"""

import gzip
import json
import struct
import tempfile
from contextlib import suppress
from pathlib import Path

from files_of import mbox, message, zipped
from google.protobuf.message import DecodeError
from iwork_files import LETTER, TALK, iwa, stream_of

from hare_cli.alerts.feed import Feed
from hare_cli.alerts.units import LogRecord
from hare_cli.files import encoding
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.logs.events import events_in
from hare_cli.store.rows import Key, Row, to_arrow
from hare_cli.text.blocks import normalise
from hare_cli.text.cutter import Cutter, RoughTokenizer
from hare_cli.text.extraction import unpack
from hare_cli.text.extraction.messages import Piece
from hare_cli.text.formats import iwork, ole_objects
from hare_cli.text.formats.compound import written
from hare_cli.text.formats.sniff import sniff
from hare_cli.text.formats.workbooks.codes import CellFormat
from hare_cli.text.passages import all_passages, location_of
from hare_cli.text.secrets.masks import mask, mask_name
from hare_cli.text.secrets.whole_files import holds_only_secrets
from hare_cli.text.source import TOP, Source, block_of

_FOLDER = tempfile.TemporaryDirectory()
_OURS = ("mail", "mailbox", "entries")
_CUTTER = Cutter(RoughTokenizer())


def _extracted_blocks(source):
    """Extraction runs here, not in a worker, and a failure is raised, not counted against the member."""
    order = source.order(TOP)
    messages = []
    refusal_for = unpack.refusal_for

    def only_skips(error):
        if not isinstance(error, Skip) and source.format.name in _OURS and is_ours(error):
            raise error
        return refusal_for(error)

    unpack.refusal_for = only_skips
    try:
        unpack.Unpacker(order, messages.append, source.known_page).run()
    finally:
        unpack.refusal_for = refusal_for
    line = 1
    for piece in messages:
        if isinstance(piece, Piece):
            block = block_of(piece, line)
            line = block.end.line
            yield block


def is_ours(error):
    """Whether it came from our own reader, and not from a library that was given a damaged attachment."""
    frames = []
    trace = error.__traceback__
    while trace:
        frames.append(trace.tb_frame.f_code.co_filename)
        trace = trace.tb_next
    return "hare_cli" in frames[-1] or "/email/" in frames[-1]


def index_as(name, data):
    """Take a file as far as the table's rows and a hit's location. It may be skipped, but nothing else may fail."""
    path = Path(_FOLDER.name).resolve() / name
    path.write_bytes(data)
    with suppress(Skip), OpenFile(str(path)) as file:
        source = Source(file, "file")
        if source.format.is_extracted and source.format.name not in _OURS:
            return  # A library reads it, in a worker.
        blocks = _extracted_blocks(source) if source.format.is_extracted else source.blocks()
        passages = list(all_passages(blocks, _CUTTER))
        to_arrow([Row(Key(1, number), passage, 0) for number, passage in enumerate(passages)], [], 4, {1: name})
        for passage in passages:
            assert isinstance(passage.templates, tuple)
            assert location_of(str(path), passage).end_line >= passage.line >= 1


def decoding(data):
    encoding.decode(data).encode()
    index_as("notes.txt", data)
    index_as("notes.txt.gz", data)


def sniffing(data):
    for name in ("Inbox", "a.doc", "a.xls", "a.png", "cur/1", "a.eml"):
        sniff(name, data)
    for name in ("notes.md", "code.py", "talk.srt", "talk.vtt", "app.js"):
        index_as(name, data)


def outlines(data):
    for name in ("notes.org", "paper.tex", "guide.adoc"):
        index_as(name, data)


def chats(data):
    index_as("_chat.txt", data)
    index_as("result.json", data)


def tables(data):
    index_as("table.csv", data)
    index_as("table.tsv", data)


def format_codes(data):
    code = CellFormat(data.decode(errors="replace"))
    code.text("a")
    for value in (0, -1.5, 0.999999, 45720.75, 1e308, 1e-308):
        assert code.number(value)


def mail(data):
    index_as("message.eml", data)
    index_as("box.mbox", data)


def entries(data):
    index_as("work.ics", data)


def records(data):
    index_as("app.log", data)
    index_as("app.jsonl", data)
    text = normalise(data.decode(errors="replace"))
    events_in(text)
    feed = Feed("-", 1, True)
    feed.add(1, text + "\n")
    feed.pause(last_call=True)
    for unit in feed.units:
        if isinstance(unit, LogRecord):
            unit.parts()


def documents(data):
    """Our own parsers of binary formats may refuse their bytes, but must end, and fail only as damage does."""
    zipped_up = zipped({"Index/Document.iwa": iwa(data)})
    with suppress(Skip, DecodeError, struct.error):
        iwork.canvases(zipped_up)
    streams = {"PowerPoint Document": data, "Workbook": data, "Data": data, "MBD1": {"\1Ole10Native": data}}
    list(ole_objects.members_of_binary(written(streams)))


def masks(data):
    text = normalise(data.decode(errors="replace"))
    masked = mask(text)[0]
    assert masked.count("\n") == text.count("\n")
    assert mask(text, growing=True)[0].count("\n") == text.count("\n")
    assert mask_name(text).count("/") == text.count("/")
    holds_only_secrets("notes.txt", text, True)


_PROSE = "Café crème, à 3 €.\r\nПривет, мир.\n雨が降っています。\n"
_LETTER = message(
    "Grüße", "The plan is attached.\n", attached={"plan.txt": b"Plant tulips.", "a.zip": zipped({"b": "c"})}
)
_SEEDS = {
    decoding: [
        *(_PROSE.encode(codec, "replace") for codec in ("utf-8", "utf-16", "utf-32-be", "cp1252", "cp1251", "cp932")),
        b"<?xml version='1.0' encoding='iso-8859-2'?>\n\xb1\xe6\n",
        b"one\rtwo\r\x1b[2Kthree\x08\n" + bytes(64) + b"four\n",
        gzip.compress(_PROSE.encode() * 9, mtime=0),
    ],
    sniffing: [
        b"---\ntitle: Plan\ntags: [a, b]\n---\n# One\n\n```\n# no\n```\nTwo\n===\n",
        b"class A:\n    @cached\n    def f(self):\n        return 1\n",
        b"WEBVTT\n\n1\n00:01:02,500 --> 00:01:03,000\n<v Ana>Hello\n\n",
        b"%PDF-1.4\n",
        b"PK\3\4",
        b"{\\rtf1 a}",
        b"From a Mon Jan  5 10:00:00 2026\nFrom: a@example.com\n\nHello\n",
    ],
    outlines: [
        b":ID: 1\n#+TITLE: Plan\n#+FILETAGS: :a:\n* TODO [[a][b]] :c:\n#+begin_src\n* no\n#+end_src\n",
        b'\\title{G\\"odel\n}\n\\section*[a]{{\\ss}} % b\n\\begin{verbatim}\n\\end{verbatim}\n',
        b"= Plan\n:revdate: 2026-03-04\n\n[[a]]\nOne\n---\n\n----\n== no\n----\n",
    ],
    chats: [
        "\u200e[3/14/26, 7:42:10\u202fPM] Ana: one\ntwo\n14.03.26, 19:48 - Bob: three\n".encode(),
        json.dumps([{"type": "message", "ts": "1770109200.01", "text": "caf\u00e9\n"}] * 2, indent=1).encode(),
        b'{"messages":[{"id":1,"type":"message","date":"2026-02-03T10:00:00","from":"A","text":["a",{"text":"b"}]}]}',
        b'{"__CURSOR":"a","MESSAGE":[27,91,109,104,105],"a":"\\u00c3\\u00bc\\ud83d"}\n',
    ],
    tables: [
        b'Title\n\nname;password;note\nAna;"a;b";"two\nlines"\nBob;x;"27 inch\n',
        b"sep=,\na,b,c\n1,2.5,3\n4,5,6\n",
        "\ufeffname\tcity\r\nAna\tLeeds\r\n".encode("utf-16-le"),
    ],
    format_codes: [
        b'_("$"* #,##0.00_);[Red]\\(#,##0.00,,\\);"-"??;"a "@',
        b"[<=9999999]###-####;# ??/16;##0.0E+0%",
        b"[$-409]dddd d mmm yy h:mm:ss.00 AM/PM;[h]:mm",
    ],
    mail: [
        _LETTER,
        mbox(_LETTER, message("Second", "Plain.\n")),
        b"From: =?utf-8?b?w6k=?= <a@b>\nDate: Mon, 5 Jan 99 10:00 -0000\nX-Status: D\n"
        b"Content-Type: text/html; charset=koi8-r\nContent-Transfer-Encoding: quoted-printable\n\n<p>=F0=\n",
    ],
    entries: [
        b"BEGIN:VCARD\nVERSION:2.1\nN;CHARSET=UTF-8;QUOTED-PRINTABLE:=C3=85;B=\no\nitem1.TEL;CELL:1\nitem1.X-ABLabel:a\n"
        b'ADR;LABEL="a^nb":;;c\\, d\nBDAY:--0229\nREV:2020-01-01T00:00:00+01:00\n'
        b"AGENT:\nBEGIN:VCARD\nEND:VCARD\nEND:VCARD\n",
        b"BEGIN:VCALENDAR\nTZ:-05\nBEGIN:VTIMEZONE\nTZID:a\nBEGIN:STANDARD\nDTSTART:19701025T030000\nTZOFFSETTO:+0100\n"
        b"TZOFFSETFROM:+0200\nRRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU\nEND:STANDARD\nEND:VTIMEZONE\nBEGIN:VEVENT\n"
        b"DTSTART;TZID=a:20260312T090000\nDURATION:P1DT2H\nRRULE:FREQ=MONTHLY;BYDAY=2TU;UNTIL=20270101T000000Z\n"
        b"RRULE:MP1 1+ FR #3\nEXDATE:20260414\nDESCRIPTION:a<br>\n b\\n\n"
        b"ATTENDEE;CN=A:mailto:a@b\nEND:VEVENT\nEND:VCALENDAR\n",
    ],
    records: [
        b'2026-01-05 12:00:01,123 ERROR [main] a.b.C: GET /x" 503 used 80%\nTraceback (most recent call last):\n'
        b'  File "a.py", line 1\nValueError: exit code 1\n',
        json.dumps({"time": 1.5e9, "level": 50, "msg": "caf\u00e9", "a": [{"token": "x"}]}).encode() + b"\n",
        b'Jan  2 08:00:02 host app[1]: level=warn msg="a b" ok=false\n{\n "a": 1\n}\n',
        b"[00:01] Ana: We decided to go. Bob will call.\n",
    ],
    documents: [
        stream_of(LETTER),
        stream_of(TALK),
        b"\0\0\0\0\2\0a.txt\0a.txt\0\0\0\3\0\2\0\0\0x\0\2\0\0\0hi",
        b"\0\x6e\x1e\xf0\x20\0\0\0" + bytes(32) + b"\x10\0\x11\x10\x08\0\0\0\0\0\0\0\x78\x9c\3\0",
    ],
    masks: [
        b"password = 'a b'\nPassword:\n\n  quiet\nmysql://u:p@h/d\ncurl -u a:b\nAuthorization: Bearer abc\n",
        b"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----\n",
        b"| Site | Password |\n|-|-|\n| a | b |\n",
        b"Visa 4111 1111 1111 1111 CVV 123\nRecovery codes:\n1. 1234 5678\nMy PIN is 1234\n<token>a</token>\n",
    ],
}
TARGETS = {target.__name__: target for target in _SEEDS}


def seeds_of(target):
    """Its own samples, each also cut in the middle, and inputs that hold nothing."""
    samples = _SEEDS[target]
    return [*samples, *(sample[: len(sample) // 2] for sample in samples), b"", b"\n", bytes(1), bytes(16), bytes(9000)]
