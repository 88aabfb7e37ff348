import pytest
from files_of import mbox, members_of, message, zipped
from support import BATTERY, GARDEN, INVOICE, names, stored, write

KEPT = message("Remote", BATTERY)
GONE = message("Bulbs", GARDEN)
DELETED = [
    "X-Status: D",
    "x-status: ADF",
    "X-Mozilla-Status: 0009",
    "X-Mozilla-Status: 001B",
    "X-Mozilla-Status2: 10200000",
    "X-Evolution: 0000002a-0012",
    "X-Evolution: 0000002a-0002; flags=work",
    "X-Gmail-Labels: Opened,Trash",
    "X-Gmail-Labels: Category Updates,\n Bin,Opened",
    "X-Gmail-Labels: =?UTF-8?Q?Ge=C3=B6ffnet,Papierkorb?=",
]
NOT_DELETED = [
    "X-Status: AF",
    "X-Status: DELIVERED",
    "X-Mozilla-Status: 0007",
    "X-Mozilla-Status2: 10100000",
    "X-Evolution: 00000002-0011",
    'X-Gmail-Labels: Inbox,Trash talk,"Bins,Trash"',
    "X-Note: X-Status: D",
]


def flagged(header):
    return f"{header}\n".encode() + GONE


def emlx(data, flags):
    return b"%d\n%b<plist><dict><key>flags</key>\n<integer>%d</integer></dict></plist>" % (len(data), data, flags)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_mailboxs_flags(docs, line_end):
    quoting = message("Help", "What does this mean?\nX-Status: D\n")
    data = mbox(*map(flagged, DELETED + NOT_DELETED), quoting).replace(b"\n", line_end)
    texts, reasons = members_of(write(docs / "Inbox", data))
    assert reasons == {f"message {number + 1}": "deleted" for number in range(len(DELETED))}
    assert len(texts) == len(NOT_DELETED) + 1


def test_an_attached_message_is_not_deleted_by_its_old_flags(docs):
    path = write(docs / "Inbox", mbox(message("See this", INVOICE, attached={"old.eml": flagged("X-Status: D")})))
    texts, reasons = members_of(path)
    assert (list(texts), reasons) == (["message 1", "message 1/old.eml"], {})


STORES = {
    "Maildir/cur/1.host:2,S": KEPT,
    "Maildir/.Sent/cur/2.host:2,St": KEPT,
    "Apple/INBOX.mbox/3.emlx": emlx(KEPT, 0b101),
    "notes/Trash": BATTERY,
    "Bird/Trash talk": mbox(KEPT),
}
TRASH = {
    "Maildir/cur/4.host:2,STa": GONE,
    "Maildir/.Trash/cur/5.host:2,ST": GONE,
    "Apple/INBOX.mbox/6.emlx": emlx(GONE, 0b11),
    "Apple/Deleted Messages.mbox/7.emlx": emlx(GONE, 0b11),
    "Bird/Trash": mbox(GONE),
    "Takeout/Trash.mbox": mbox(flagged("X-Gmail-Labels: Trash")),
    "Export/Deleted Items/8.eml": GONE,
    "Export/9.eml": flagged("X-Mozilla-Status: 0008"),
}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_deleted_mail_stays_out_and_is_counted(app, home, docs, is_zipped):
    files = {"a.zip": zipped(STORES | TRASH)} if is_zipped else STORES | TRASH
    for name, data in files.items():
        write(docs / name, data)
    assert app.index(docs)["skipped"] == app.status()["skipped"] == {"deleted": len(TRASH)}
    assert not stored(home, "tulip")
    assert app.keyword("backlight")


def test_naming_one_alone_brings_it_in(app, docs):
    for name, data in (STORES | TRASH).items():
        write(docs / name, data)
    app.index(docs)
    for folder in ("Maildir/cur", "Apple", "Apple/INBOX.mbox", "Bird", "Export"):
        app.index(*(docs / folder).iterdir())
    assert app.keyword("tulip") == []
    for name in TRASH:
        app.index(docs / name)
        assert app.keyword("tulip", paths=[str(docs / name)], context=1), name
    assert len(app.files()) == len(STORES | TRASH)


@pytest.mark.parametrize("folder", ["Maildir/.Trash", "Apple/Deleted Messages.mbox", "Export/Deleted Items"])
def test_naming_a_trash_folder_brings_in_its_flagged_messages_too(app, docs, folder):
    for name, data in TRASH.items():
        write(docs / name, data)
    assert app.index(docs / folder)["skipped"] == {}
    assert "tulip" in app.keyword("tulip")[0]["text"]


def test_a_message_that_is_deleted_later_leaves(app, home, docs):
    inbox = write(docs / "Inbox", mbox(KEPT, flagged("X-Status: A")))
    single = write(docs / "1.emlx", emlx(GONE, 1))
    filed = write(docs / "Maildir/cur/2.host:2,S", GONE)
    app.index(docs / "Maildir")
    app.index(inbox)
    app.index(single)
    assert stored(home, "tulip")
    write(inbox, mbox(KEPT, flagged("X-Status: D")))
    write(single, emlx(GONE, 3))
    filed.rename(f"{filed}T")
    assert app.keyword("tulip") == []
    assert app.index()["skipped"] == {"deleted": 3}
    assert not stored(home, "tulip")
    app.index(inbox)
    assert names(app.keyword("tulip backlight")) == ["Inbox"]
    assert app.status(inbox)["skipped_paths"][0]["detail"] == "its X-Status header marks it as deleted"
