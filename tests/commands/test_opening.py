"""Opening hits and linking to them. Each viewer is a script that records its arguments."""

import gzip
import io
import os
import re
import stat
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
from files_of import mbox, message, pdf, zipped
from msgspec.structs import replace
from support import BATTERY, GARDEN, traces, wait_for, write

from hare_cli.errors import HsearchError
from hare_cli.screen import hits as screen
from hare_cli.screen import terminal, viewers
from hare_cli.screen.links import links_to
from hare_cli.screen.opening import open_hit
from hare_cli.screen.programs import system_opener
from hare_cli.system.sidecars import recording_beside

BILL = pdf(["The plumber's bill"]).encode()
SUBTITLES = "1\n00:00:01,000 --> 00:00:02,000\nHello.\n\n2\n00:01:05,500 --> 00:01:09,000\nThe walrus is late.\n"
JAR = zipped({"META-INF/MANIFEST.MF": "Main-Class: X\n"})

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it asks a Linux desktop for its default")


class Desktop:
    """A PATH that holds only stand-ins for programs."""

    def __init__(self, folder):
        self.folder = folder
        self._record = folder / "record"

    def install(self, *names):
        for name in names:
            self.script(name, f'printf "%s\\0" {name} "$@" >> "{self._record}"')

    def script(self, name, body):
        write(self.folder / name, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def prefer(self, desktop_file):
        self.script("xdg-mime", f"echo {desktop_file}")

    def ran(self):
        """The command that has run since the last look, or an empty list."""
        words = self._record.read_text().split("\0")[:-1] if self._record.exists() else []
        self._record.unlink(missing_ok=True)
        return words


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    desktop = Desktop(tmp_path / "bin")
    desktop.install(system_opener(), "nano")
    monkeypatch.setenv("PATH", str(desktop.folder))
    monkeypatch.setenv("EDITOR", "nano")
    monkeypatch.setattr("hare_cli.screen.programs._FAILING_SECONDS", 30)  # A busy machine is slow to run a stand-in.
    return desktop


@pytest.fixture
def hsearch(app):
    return app.api()


def hit_for(hsearch, words, **changes):
    hit = hsearch.search(words, mode="keyword").hits[0]
    return replace(hit, location=replace(hit.location, **changes))


@on_linux
@pytest.mark.parametrize(
    ("desktop_file", "command"),
    [
        ("org.gnome.Evince.desktop", "evince|--page-index=7|/a {page}#.pdf"),
        ("org.gnome.Papers.desktop", "papers|--page-index=7|/a {page}#.pdf"),
        ("okularApplication_pdf.desktop", "okular|--page|7|/a {page}#.pdf"),
        ("org.pwmt.zathura-pdf-mupdf.desktop", "zathura|--page=7|/a {page}#.pdf"),
        ("mupdf.desktop", "mupdf-gl|/a {page}#.pdf|7"),
        ("qpdfview.desktop", "qpdfview|/a {page}#.pdf#7"),
        ("firefox_firefox.desktop", "firefox|file:///a%20%7Bpage%7D%23.pdf#page=7"),
    ],
)
def test_the_desktops_viewer_is_told_the_page(desktop, desktop_file, command):
    desktop.prefer(desktop_file)
    assert viewers.pdf_viewer("", "/a {page}#.pdf", 7) is None
    desktop.install(command.partition("|")[0])
    assert viewers.pdf_viewer("", "/a {page}#.pdf", 7) == (command.split("|"), True)


@pytest.mark.parametrize(
    ("setting", "command", "goes_there"),
    [
        ("xpdf", "xpdf /a.pdf 7", True),
        ("Skim", "open skim:///a.pdf#page=7", True),
        ("flatpak run org.kde.okular", "flatpak run org.kde.okular --page 7 /a.pdf", True),
        ("mine -p{page} {file} -x", "mine -p7 /a.pdf -x", True),
        ("mine -p {page}", "mine -p 7 /a.pdf", True),
        ("mine", "mine /a.pdf", False),
    ],
)
def test_a_viewer_can_be_set(desktop, setting, command, goes_there):
    desktop.install("xpdf", "open")
    assert viewers.pdf_viewer(setting, "/a.pdf", 7) == (command.split(), goes_there)


def test_a_macs_default_viewer_is_found(desktop, tmp_path, monkeypatch):
    import plistlib

    handler = {"LSHandlerContentType": "com.adobe.pdf", "LSHandlerRoleAll": "net.sourceforge.skim-app.skim"}
    write(tmp_path / viewers._MACS_DEFAULTS, plistlib.dumps({"LSHandlers": [handler]}))
    desktop.install("open")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert viewers.pdf_viewer("", "/a.pdf", 7).command == ["open", "skim:///a.pdf#page=7"]


def test_a_pdf_opens_at_its_page_or_else_the_page_is_said(hsearch, desktop, docs, tmp_path):
    path = write(docs / "-$(touch ran).pdf", BILL)
    hsearch.index(docs)
    hit = hit_for(hsearch, "plumber", page=7)
    assert open_hit(hsearch, hit) == f"opened {path.name}: go to page 7"
    assert desktop.ran() == [system_opener(), str(path)]

    write(tmp_path / "config.toml", "pdf-viewer = 'sioyek'")
    with pytest.raises(HsearchError, match="sioyek, which isn't installed"):
        open_hit(hsearch, hit)
    desktop.install("sioyek")
    assert open_hit(hsearch, hit) is None
    assert desktop.ran() == ["sioyek", "--page", "7", str(path)]
    desktop.script("sioyek", "exit 3")
    with pytest.raises(HsearchError, match="sioyek failed with status 3"):
        open_hit(hsearch, hit)


def test_a_transcript_opens_its_recording_at_its_time(hsearch, desktop, docs, tmp_path):
    transcript = write(docs / "talk.en.srt", SUBTITLES)
    hsearch.index(docs)
    hit = hit_for(hsearch, "walrus")
    open_hit(hsearch, hit)
    assert desktop.ran() == ["nano", "+7", str(transcript)]

    recording = str(write(docs / "talk.MP3", b"ID3\0"))
    assert open_hit(hsearch, hit) == "opened talk.MP3: go to 00:01:05"
    assert desktop.ran() == [system_opener(), recording]
    desktop.install("ffplay")
    open_hit(hsearch, hit)
    assert desktop.ran() == ["ffplay", "-autoexit", "-ss", "65", recording]
    desktop.install("vlc", "mpv")
    write(tmp_path / "config.toml", "player = 'vlc --fullscreen'")
    open_hit(hsearch, hit)
    assert desktop.ran() == ["vlc", "--fullscreen", "--start-time=65", recording]


def test_a_recording_has_its_transcripts_name(docs):
    for name in ("talk.mp3", "talk.mkv", "talk.sh", "talk 2.mp4", "run.command"):
        write(docs / name, "")
    found = [recording_beside(str(docs / name)) for name in ("talk.srt", "talk.mp3.vtt", "talk.pt-BR.srt", "run.srt")]
    assert found == [str(docs / "talk.mkv"), str(docs / "talk.mp3"), str(docs / "talk.mkv"), None]


def test_what_is_inside_a_file_opens_from_a_private_copy(hsearch, desktop, docs, home):
    lunch = message("Lunch", "Soup on Friday.\n", attached={"bill.pdf": BILL, "plan.txt": f"One.\nTwo.\n{GARDEN}"})
    write(docs / "Inbox", mbox(message("First", "x"), lunch))
    write(docs / "old.txt.gz", gzip.compress(f"One.\n{BATTERY}".encode()))
    hsearch.index(docs)
    for words, program, suffix, content in [
        ("plumber", [system_opener()], "/bill.pdf", BILL),
        ("soup", [system_opener()], " Lunch.eml", lunch),
        ("tulip", ["nano", "+3"], "/plan.txt", f"One.\nTwo.\n{GARDEN}".encode()),
        ("backlight", ["nano", "+2"], "/old.txt", f"One.\n{BATTERY}".encode()),
    ]:
        open_hit(hsearch, hit_for(hsearch, words))
        *command, path = desktop.ran()
        copy = Path(path)
        assert (command, path[-len(suffix) :], copy.read_bytes()) == (program, suffix, content)
        assert copy.parent.parent == home / "copies"
        assert [stat.S_IMODE(one.stat().st_mode) for one in (copy, copy.parent)] == [0o400, 0o700]


def test_copies_go_after_a_day_and_with_index_and_forget(hsearch, docs, home):
    hsearch.index(write(docs / "a.zip", zipped({"plan.txt": GARDEN})))
    hit = hit_for(hsearch, "tulip")
    copy = hsearch.openable(hit)
    assert hsearch.openable(hit_for(hsearch, "roses")) == copy
    os.utime(copy.parent, (0, time.time() - 25 * 3600))
    hit_for(hsearch, "tulip")
    assert not copy.exists()
    for erase in (hsearch.index, lambda: hsearch.forget(docs)):
        assert hsearch.openable(hit).exists()
        erase()
        assert not traces(home / "copies", "tulip")
    with pytest.raises(HsearchError, match="not an indexed file"):
        hsearch.openable(hit)


def test_no_member_that_could_run_goes_to_the_desktop(hsearch, desktop, docs, home):
    launcher = "[Desktop Entry]\nType=Application\nExec=touch ran\n"
    texts = {
        "a.desktop": launcher,
        "b.command": "#!/bin/sh\ntouch ran\n",
        "c.sh": "touch ran\n",
        "d.app": "#!/bin/sh\ntouch ran\n",
        "e.html": "<p>Hello<script>alert(1)</script>",
        "f.svg": "<svg onload='alert(1)'/>",
        "g.pdf": launcher,
        "h.txt": launcher,
        "i.doc": "<html><p>Hello<script>alert(1)</script>",
        "j.pdf.desktop": BILL,
        "k\u202efdp.command": "touch ran\n",
        "../../l.terminal": "<plist/>",
    }
    binaries = {"m.jar": JAR, "n.docx": JAR, "o.png": b"\x7fELF" + bytes(99), "p.exe": b"MZ" + bytes(99)}
    hsearch.index(write(docs / "bad.zip", zipped(texts | binaries)))
    items = [item for item in hsearch.items(query="-type:zip").items if item.location.member]
    assert len(items) == len(texts | binaries)
    for item in items:
        if item.name in binaries:
            with pytest.raises(HsearchError, match="might run something; --save"):
                open_hit(hsearch, item)
            assert desktop.ran() == []
        else:
            open_hit(hsearch, item)
            program, _, path = desktop.ran()
            assert (program, Path(path).parent.parent) == ("nano", home / "copies")
    assert not any(link and os.path.exists(link) for link in hsearch.links(item.location for item in items).values())


def test_the_terminal_is_lent_only_to_an_editor_that_needs_it(hsearch, desktop, docs, monkeypatch):
    write(docs / "a.txt", GARDEN)
    write(docs / "b.pdf", BILL)
    hsearch.index(docs)
    desktop.install("code")
    lent = []

    @contextmanager
    def lend():
        yield
        lent.append(desktop.ran()[0])

    for editor, words in (("nano", "plumber"), ("code --wait", "tulip"), ("nano", "tulip")):
        monkeypatch.setenv("EDITOR", editor)
        desktop.ran()
        open_hit(hsearch, hit_for(hsearch, words), lend)
    assert lent == ["nano"]


class Screen(io.StringIO):
    def isatty(self):
        return True


def test_links_lead_to_a_page_and_to_a_copy(app, hsearch, docs, home, monkeypatch):
    attached = {"bill.pdf": BILL, "plumber.command": "touch ran\n"}
    write(docs / "Inbox", mbox(message("Lunch", "Soup.", attached=attached)))
    write(docs / "own bill.pdf", pdf(["Another plumber"]))
    hsearch.index(docs)
    hits = hsearch.search("plumber", mode="keyword").hits
    assert len(hits) == 3

    def shown_links():
        with monkeypatch.context() as patched:
            patched.setenv("TERM", "xterm")
            patched.delenv("TERM_PROGRAM", raising=False)
            patched.setattr(sys, "stdout", Screen())
            terminal.write(screen.render(hits, False, links_to(hsearch, [hit.location for hit in hits])))
            return sorted(map(unquote, re.findall(r"\x1b]8;[^;]*;file://([^\x1b]+)", sys.stdout.getvalue())))

    assert links_to(hsearch, [hit.location for hit in hits]) == {}
    app.library.settings = replace(app.settings, link_copies=False)
    assert shown_links() == [f"{docs}/own bill.pdf#page=1"]
    assert not (home / "copies").exists()

    app.library.settings = app.settings
    _, link = shown_links()
    copy = Path(link.removesuffix("#page=1"))
    assert (copy.parent.parent, copy.name) == (home / "copies", "bill.pdf")
    wait_for(copy.exists)
    assert copy.read_bytes() == BILL
