"""Contacts and calendars: their text, their dates, and each entry as an item."""

import base64
import gzip
import struct
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest
from files_of import compound, members_of, text_of, zipped
from made_up import letters
from support import write

from hare_cli.files.skip import Skip
from hare_cli.screen.hits import render
from hare_cli.system import limits
from hare_cli.text.formats.entry_times import Zones
from hare_cli.text.formats.recurrence import rule_in_words
from hare_cli.text.formats.sniff import sniff

ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16011028T030000
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010325T020000
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
END:DAYLIGHT
END:VTIMEZONE
"""
CLINIC = r"""SUMMARY:Knee clinic
DTSTART;TZID="Customized Time Zone":20260702T090000
DURATION:PT45M
RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH;COUNT=6
EXDATE;TZID="Customized Time Zone":20260716T090000
LOCATION:Königstraße 4\, Köln
DESCRIPTION:Bring the letter from the physi
 otherapist\; ask for Zoë.\nParking is free. See C:\\new.
ORGANIZER;CN="Lee, Ann":mailto:ann@x.org
ATTENDEE;PARTSTAT=DECLINED;CN=Bo Diaz:MAILTO:bo@x.org
CATEGORIES:Health,Knee
BEGIN:VALARM
DESCRIPTION:This is an event reminder
END:VALARM"""
CLINIC_TEXT = r"""Knee clinic
When: Thursday 2 July 2026, 09:00 to 09:45 Customized Time Zone
Repeats: every 2 weeks on Monday and Thursday, 6 times
Except on: 16 July 2026
Where: Königstraße 4, Köln
Bring the letter from the physiotherapist; ask for Zoë.
Parking is free. See C:\new.
Organiser: Lee, Ann <ann@x.org>
Attendees: Bo Diaz <bo@x.org> (declined)
Categories: Health, Knee
"""
FERRY = "SUMMARY:Ferry to Mull\nDTSTART:20200304T100000Z"


def calendar(*entries, kind="VEVENT", head=ZONE):
    inside = "".join(f"BEGIN:{kind}\n{entry}\nEND:{kind}\n" for entry in entries)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{head}{inside}END:VCALENDAR\n"


def card(lines):
    return f"BEGIN:VCARD\nVERSION:3.0\n{lines}\nEND:VCARD\n"


def saved(hsearch, query, folder):
    return hsearch.save(hsearch.search(query, mode="keyword").hits[0], folder)


@pytest.mark.parametrize(
    ("name", "line_end", "codec"),
    [("a.ics", "\r\n", "utf-8"), ("A.ICS", "\r", "utf-8-sig"), ("a", "\n", "utf-16"), ("a.vcs", "\r\r\n", "cp1252")],
)
def test_an_event_reads_as_it_is_shown(docs, name, line_end, codec):
    assert text_of(write(docs / name, calendar(CLINIC).replace("\n", line_end).encode(codec))) == CLINIC_TEXT


def test_times_and_descriptions(docs):
    events = {
        "dtstart;value=date:20260312\ndtend;value=date:20260313": "When: Thursday 12 March 2026, all day",
        "DTSTART:20260312\nDTEND:20260315": "When: Thursday 12 March 2026 to Saturday 14 March 2026, all day",
        "DTSTART:20260312T233000Z": "When: Friday 13 March 2026, 08:30 Asia/Tokyo",
        "DTSTART;TZID=Europe/Oslo:20260312T090000\nDTEND;TZID=Europe/London:20260312T100000": (
            "When: Thursday 12 March 2026, 09:00 Europe/Oslo to 10:00 Europe/London"
        ),
        "DTSTART:20260231T090000\nSTATUS:CANCELLED": "When: 20260231T090000\nStatus: cancelled",
        "DESCRIPTION:Bring <b>tea</b><br>&amp\\; cake": "Bring tea\n& cake",
        "DESCRIPTION:Tea\nX-ALT-DESC;FMTTYPE=text/html:<html><p>Tea</p></html>": "Tea",
        "DESCRIPTION:A raw line end\nis here\nhttps://x.org/a": "A raw line end\nis here\nhttps://x.org/a",
    }
    path = write(docs / "a.ics", calendar(*events, head="X-WR-TIMEZONE:Asia/Tokyo\n"))
    assert [text.strip() for text in members_of(path)[0].values()] == list(events.values())


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("FREQ=DAILY;UNTIL=20261231T000000Z;", "every day, until 31 December 2026"),
        ("FREQ=MONTHLY;BYDAY=-1FR", "every month on the last Friday"),
        ("FREQ=MONTHLY;BYDAY=SA,SU;BYSETPOS=2", "every month on the second Saturday or Sunday"),
        ("FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=22", "every year on the 22nd day in March"),
        ("W1 MO WE #0", "every week on Monday and Wednesday"),
        ("MP2 1+ FR #4", "every 2 months on the first Friday, 4 times"),
        ("D1 20261231T000000", "every day, until 31 December 2026"),
        ("FREQ=OFTEN", "FREQ=OFTEN"),
    ],
)
def test_a_rule_is_said_in_words(rule, words):
    assert rule_in_words(rule, Zones([], "")) == words


def test_cards_of_each_version(docs):
    photo = "\n ".join(["/9j/4AAQSkZJRgABAQAAAQABAAD"] * 9)
    old = (
        "N;CHARSET=ISO-8859-2;ENCODING=QUOTED-PRINTABLE:Wa=B3=EAsa;Le=\nch\nTEL;CELL;PREF:+48 1\n"
        f"NOTE;QUOTED-PRINTABLE:One=0D=0AC:\\new=\n\nPHOTO;ENCODING=BASE64;JPEG:{photo}\n\n"
        "AGENT:\nBEGIN:VCARD\nFN:Fred\nTEL:22\nEND:VCARD\nTITLE:Electrician"
    )
    apple = (
        "N:Lindström;Åsa;;;\nFN:Åsa Lindström\nitem1.TEL:1\nitem1.X-ABLabel:Cabin\nitem2.X-ABRELATEDNAMES:Bo\n"
        "item2.X-ABLabel:_$!<Spouse>!$_\nADR;type=HOME;type=pref:;;1 High St\\nFlat 2;Leeds;;;\nBDAY:1604-03-04"
    )
    new = 'ORG:Fence\\, Gate & Co;Sales\nTEL;VALUE=uri;TYPE="work,voice":tel:+1-2\nPHOTO:data:image/png;base64,AAAA'
    data = (card(old) + card(apple).rstrip() + card(new)).encode().replace(b"FN:\xc3", b"FN:\xc3\n ")
    assert members_of(write(docs / "a.vcf", data)) == (
        {
            "contact 1": "Lech Wałęsa\nPhone (mobile): +48 1\nNote: One\nC:\\new\n"
            "Agent: Fred, 22\nJob title: Electrician\n",
            "contact 2": "Åsa Lindström\nPhone (Cabin): 1\nSpouse: Bo\nAddress (home): 1 High St, Flat 2, Leeds\n"
            "Birthday: 4 March\n",
            "contact 3": "Fence, Gate & Co, Sales\nOrganisation: Fence, Gate & Co, Sales\nPhone (work): +1-2\n",
        },
        {},
    )


def test_other_files_with_these_names_are_text():
    assert sniff("/a/genes.vcf", b"##fileformat=VCFv4.2\n").name == "plain"
    assert sniff("/a/how-to.txt", card("FN:A").encode()).name == "plain"


def test_each_entry_is_an_item_with_its_date(app, docs, tmp_path):
    tax = "SUMMARY:File the tax return\nDTSTART:20200101\nDUE:20230131T120000Z"
    plan = f"\nATTACH;ENCODING=BASE64;X-FILENAME=plan.txt:{base64.b64encode(b'A walrus.').decode()}"
    write(docs / "2019-01-01 export.ics", calendar(CLINIC, FERRY + plan) + calendar(tax, kind="VTODO"))
    write(docs / "a.zip", zipped({"people.vcf": card("FN:Bram") + card("FN:Odile\nREV:2021-05-06T07:08:09Z")}))
    hsearch = app.api()
    hsearch.index(docs)

    def listed(filters):
        return [item.name for item in hsearch.items(query=filters).items]

    [hit] = app.keyword("physiotherapist")
    assert (hit["member"], hit["subject"], hit["date"]) == ("event 1", "Knee clinic", "2026-07-02T07:00:00+00:00")
    assert listed("type:calendar") == ["Knee clinic", "File the tax return", "Ferry to Mull"]
    assert listed("after:2021 before:2024") == ["File the tax return", "Odile"]
    assert listed("type:contact") == ["Bram", "Odile"]
    assert listed("from:ann to:bo tag:health name:knee") == ["Knee clinic"]
    assert not app.keyword("ferry", since=datetime(2021, 1, 1, tzinfo=UTC).timestamp())
    assert "Ferry" in hsearch.read(hit["path"], member="event 2").text

    event = saved(hsearch, "physiotherapist", tmp_path / "out")
    assert event.name.endswith(" Knee clinic.ics")
    assert event.read_text() == calendar(CLINIC)
    contact = saved(hsearch, "Odile", tmp_path / "out")
    assert (contact.name, contact.read_text()) == ("Odile.vcf", card("FN:Odile\nREV:2021-05-06T07:08:09Z"))
    assert saved(hsearch, "walrus", tmp_path / "out").read_text() == "A walrus."


def test_an_invitation_is_read_once_and_keeps_its_sender(app, docs):
    invitation = calendar(FERRY.replace("Mull", "Łódź"))
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["Date"] = "Come", "Cy <c@x.org>", "1 Jan 2020 09:00 +0000"
    mail.set_content("Please do.")
    mail.add_alternative(invitation, "calendar", charset="iso-8859-2")
    mail.add_attachment(invitation, "calendar", charset="iso-8859-2", filename="invite.ics")
    hsearch = app.api()
    hsearch.index(write(docs / "a.eml", bytes(mail)))
    [hit] = app.keyword("Łódź")
    assert (hit["member"], hit["sender"], hit["date"][:10]) == ("invite.ics/event 1", "Cy <c@x.org>", "2020-03-04")
    assert [item.attachments for item in hsearch.items(query="type:mail").items] == [("invite.ics",)]


def test_a_bad_entry_loses_no_others(docs):
    restless = ZONE.replace("FREQ=YEARLY", "FREQ=SECONDLY")
    text = calendar("\x01;;::\nDTSTART:99999999", FERRY, CLINIC, "SUMMARY:Last\nLOCATION:Oban", head=restless)
    cut = text.replace("Z\nEND:VEVENT", "Z").partition("ban")[0]
    texts, reasons = members_of(write(docs / "a.ics.gz", gzip.compress(cut.encode())))
    assert [texts[f"event {number}"].split("\n")[0] for number in (2, 3, 4)] == ["Ferry to Mull", "Knee clinic", "Last"]
    assert reasons == {"(the rest)": "damaged"}


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        (calendar(FERRY).replace("END:VCALENDAR", "END:VCALENDARD"), False),
        (calendar(FERRY).replace("END:VCALENDAR", "end:vcalender"), False),
        (card("FN:Bram").replace("END:VCARD", "END:VCRAD"), False),
        (calendar(FERRY)[:-4], True),
        (calendar(CLINIC).partition("END:VEVENT")[0], True),
    ],
    ids=["a letter more", "a wrong letter", "card", "cut in the last line", "cut after a reminder"],
)
def test_a_misspelt_end_is_no_cut(docs, text, is_cut):
    texts, reasons = members_of(write(docs / "a.ics", text))
    assert (len(texts), bool(reasons)) == (1, is_cut)


def test_an_empty_entry_is_passed_over_and_keeps_its_number(docs):
    path = write(docs / "a.ics", calendar("UID:1", "SUMMARY\n\n :Ferry"))
    assert members_of(path) == ({"event 2": "Ferry\n"}, {})


def test_only_a_programs_ids_are_left_out(docs):
    lines = (
        "FN:Bram\nX-ID:14\nX-ETAG:x\nX-FC-TAGS:579c773f-736d-11e6-8dff-0ac8448704fb\nX-SKYPE-ID:bram\n"
        "X-CARD:1234567812345678\nX-FCENCODED-582D46433A4D6F74686572:Ann"
    )
    assert text_of(write(docs / "a.vcf", card(lines))) == "Bram\nSkype id: bram\nCard: 1234567812345678\nMother: Ann\n"


@pytest.mark.parametrize("whole", [False, True])
def test_a_hit_shows_a_contacts_name_once(app, docs, whole):
    hsearch = app.api()
    hsearch.index(write(docs / "a.vcf", card("FN:Bram") + card("FN:Bram\nNOTE:Met at Mull")))
    lines = render(hsearch.search("Bram", mode="keyword").hits, whole)
    assert "".join(span.text for line in lines for span in line).count("Bram") == 2


def test_too_many_entries_are_refused_at_once(docs):
    with pytest.raises(Skip, match="too large"):
        text_of(write(docs / "a.vcf", "BEGIN:VCARD\n" * (limits.MEMBERS + 2)))


def test_secrets_are_masked_once_decoded(app, docs):
    token = "ghp_" + letters(36)
    folded = f"{token[:9]}\n {token[9:]}"
    write(docs / "a.ics", calendar(f"SUMMARY:Rotate {folded}\nCATEGORIES:{folded}\nORGANIZER;CN={folded}:x"))
    write(docs / "a.vcf", card(f"FN:Router {folded}\nNOTE;ENCODING=QUOTED-PRINTABLE:password=3D{token[9:]}"))
    app.index(docs)
    found = [*app.keyword("rotate"), *app.keyword("router"), *app.api().items().items]
    assert len(found) == 4
    assert token[9:] not in repr(found)


def outlook_item(kind, texts, numbers=(), binaries=()):
    """Build a .msg. Its named properties get keys in the order in which they are given."""
    named = [key for key in (*texts, *dict(numbers), *dict(binaries)) if key >= 0x8000]

    def key_of(key):
        return 0x8000 + named.index(key) if key in named else key

    fixed = b"".join(struct.pack("<HH4xq", 3, key_of(key), value) for key, value in dict(numbers).items())
    wide = {
        f"__substg1.0_{key_of(key):04X}001F": text.encode("utf-16-le") for key, text in {0x1A: kind, **texts}.items()
    }
    names = {
        "__substg1.0_00020102": bytes.fromhex("0220060000000000c000000000000046"),
        "__substg1.0_00030102": b"".join(struct.pack("<IHH", key, 3 << 1, index) for index, key in enumerate(named)),
    }
    streams = {f"__substg1.0_{key_of(key):04X}0102": data for key, data in dict(binaries).items()}
    return compound({"__properties_version1.0": bytes(32) + fixed, "__nameid_version1.0": names, **wide, **streams})


def ticks(*time):
    return int((datetime(*time) - datetime(1601, 1, 1)).total_seconds()) * 10**7


def test_outlooks_contacts_appointments_and_tasks(app, docs, tmp_path):
    person = {
        0x3001: "Bram Kettley",
        0x3A16: "Gates; Ltd",
        0x3A1C: "0770 1",
        0x8083: "b@x.org",
        0x1000: "Met at\r\nMull",
    }
    zone = struct.pack("<6xH", 19) + "Tokyo Standard Time".encode("utf-16-le")
    fridays = struct.pack("<4xHH6xI4x8I", 0x200B, 1, 1, 1 << 5, 0x2022, 4, 0, 0, 0, 0, 0)
    lunch = ({0x37: "Lunch", 0x8208: "Canteen"}, {0x820D: ticks(2023, 1, 6, 3)}, {0x825E: zone, 0x8216: fridays})
    lunch_text = (
        "Lunch\nWhen: Friday 6 January 2023, 12:00 Asia/Tokyo\nRepeats: every week on Friday, 4 times\nWhere: Canteen\n"
    )
    contact = write(docs / "c.msg", outlook_item("IPM.Contact", person, {0x3A42: ticks(1980, 3, 3, 23)}))
    task = write(docs / "t.msg", outlook_item("IPM.Task", {0x37: "Paint"}, {0x8105: ticks(2024, 5, 6), 0x8101: 2}))
    assert text_of(contact) == (
        "Bram Kettley\nOrganisation: Gates; Ltd\nPhone (mobile): 0770 1\nEmail: b@x.org\nBirthday: 4 March 1980\n"
        "Note: Met at\nMull\n"
    )
    assert text_of(task) == "Paint\nDue: Monday 6 May 2024\nStatus: completed\n"
    assert text_of(write(docs / "a.msg", outlook_item("IPM.Appointment", *lunch))) == lunch_text
    request = write(tmp_path / "r.msg", outlook_item("IPM.Schedule.Meeting.Request", *lunch))
    assert members_of(request)[0]["invite.ics/event 1"] == lunch_text

    hsearch = app.api()
    hsearch.index(docs)
    assert [item.name for item in hsearch.items(query="type:calendar before:2025").items] == ["Paint", "Lunch"]
    copy = saved(hsearch, "Gates", tmp_path / "out")
    assert (copy.name, text_of(copy)) == ("Bram Kettley.vcf", text_of(contact))
