"""The programs that open a PDF at a page or a recording at a time, and how to find the one that the user prefers."""

import mimetypes
import os
import plistlib
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hare_cli.errors import HsearchError

from .programs import words_of
from .terminal import file_url

_ASKING_SECONDS = 2
_MACS_DEFAULTS = "Library/Preferences/com.apple.LaunchServices/com.apple.launchservices.secure.plist"
_PLACEHOLDER = re.compile(r"\{(file|url|skim|page|time)\}")


class Viewer(NamedTuple):
    known_as: str  # a word in the name of its .desktop file or of its macOS bundle
    programs: tuple[str, ...]  # It is installed under one of these.
    arguments: str


class Launch(NamedTuple):
    command: list[str]
    goes_there: bool  # whether the program is told the page or the time


def _app(name: str, program: str = "") -> str:
    return f"/Applications/{name}.app/Contents/MacOS/{program or name}"


PDF_VIEWERS = (
    Viewer("evince", ("evince",), "--page-index={page} {file}"),
    Viewer("papers", ("papers",), "--page-index={page} {file}"),
    Viewer("atril", ("atril",), "--page-index={page} {file}"),
    Viewer("xreader", ("xreader",), "--page-index={page} {file}"),
    Viewer("okular", ("okular",), "--page {page} {file}"),
    Viewer("zathura", ("zathura",), "--page={page} {file}"),  # It comes first, as "zathura-pdf-mupdf" names both.
    Viewer("mupdf", ("mupdf", "mupdf-gl", "mupdf-x11"), "{file} {page}"),
    Viewer("xpdf", ("xpdf",), "{file} {page}"),
    Viewer("qpdfview", ("qpdfview",), "{file}#{page}"),
    Viewer("sioyek", ("sioyek", _app("sioyek")), "--page {page} {file}"),
    Viewer("skim", ("open",), "{skim}"),
    Viewer("firefox", ("firefox", "firefox-esr", _app("Firefox", "firefox")), "{url}"),
    Viewer("librewolf", ("librewolf",), "{url}"),
    Viewer("chromium", ("chromium", "chromium-browser", _app("Chromium")), "{url}"),
    Viewer("chrome", ("google-chrome", "google-chrome-stable", _app("Google Chrome")), "{url}"),
    Viewer("brave", ("brave-browser", "brave", _app("Brave Browser")), "{url}"),
    Viewer("edge", ("microsoft-edge", "microsoft-edge-stable", _app("Microsoft Edge")), "{url}"),
    Viewer("vivaldi", ("vivaldi", "vivaldi-stable", _app("Vivaldi")), "{url}"),
)
PLAYERS = (
    Viewer("mpv", ("mpv", _app("mpv")), "--force-window=yes --start={time} {file}"),  # Sound alone would get no window.
    Viewer("iina", ("iina", _app("IINA", "iina-cli")), "--no-stdin --mpv-start={time} {file}"),
    Viewer("vlc", ("vlc", _app("VLC")), "--start-time={time} {file}"),
    Viewer("celluloid", ("celluloid",), "--mpv-start={time} {file}"),
    Viewer("ffplay", ("ffplay",), "-autoexit -ss {time} {file}"),
)


def pdf_viewer(setting: str, path: str, page: int) -> Launch | None:
    """Return the command of the viewer that is set, or else that of the desktop's own if it takes a page."""
    url = file_url(path, page)
    values = {"file": path, "page": str(page), "url": url, "skim": url.replace("file:", "skim:", 1)}
    if setting.strip():
        return _as_set(words_of(setting, "pdf-viewer"), PDF_VIEWERS, values)
    return _first_installed(_named_in(_desktops_default("application/pdf", "com.adobe.pdf"), PDF_VIEWERS), values)


def player(setting: str, path: str, seconds: float) -> Launch | None:
    """Return the command of the player that is set, or else of one that takes a time: the desktop's own, or any."""
    values = {"file": path, "time": str(int(seconds)), "url": file_url(path)}
    if setting.strip():
        return _as_set(words_of(setting, "player"), PLAYERS, values)
    default = _desktops_default(mimetypes.guess_type(path)[0] or "video/mp4", "public.mpeg-4")
    return _first_installed([*_named_in(default, PLAYERS), *PLAYERS], values)


def _as_set(words: list[str], viewers: Iterable[Viewer], values: dict[str, str]) -> Launch:
    """Complete a command from the settings. It can be a viewer's bare name, or have placeholders, or lack them."""
    words[0] = os.path.expanduser(words[0])
    placeholders = {name for word in words for name in _PLACEHOLDER.findall(word)}
    if placeholders:
        if placeholders.isdisjoint(("file", "url")):
            words.append("{file}")
        return Launch(_filled(words, values), goes_there=placeholders != {"file"})
    known = _named_in(" ".join(map(os.path.basename, words)), viewers)
    if not known:
        return Launch([*words, values["file"]], goes_there=False)
    viewer = known[0]
    # Skim is reached by its address alone, whichever way it is named.
    if viewer.known_as == "skim" or (len(words) == 1 and not shutil.which(words[0])):
        launch = _first_installed([viewer], values)
        if not launch:
            raise HsearchError(f"the settings name {words[0]}, which isn't installed")
        return launch
    return Launch([*words, *_filled(viewer.arguments.split(), values)], goes_there=True)


def _named_in(text: str, viewers: Iterable[Viewer]) -> list[Viewer]:
    """Return the viewers whose names start a word of this text, as in "okularApplication_pdf.desktop"."""
    return [viewer for viewer in viewers if re.search(rf"(?i)(?<![a-z]){viewer.known_as}", text)]


def _first_installed(viewers: Iterable[Viewer], values: dict[str, str]) -> Launch | None:
    for viewer in viewers:
        for program in viewer.programs:
            if shutil.which(program):
                return Launch([program, *_filled(viewer.arguments.split(), values)], goes_there=True)
    return None


def _filled(words: list[str], values: dict[str, str]) -> list[str]:
    """Fill in the placeholders in one pass, so that those in a file's name stay as they are."""
    return [_PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in words]


def _desktops_default(media_type: str, macs_type: str) -> str:
    """Return the name by which the desktop knows its program for a kind of file, or nothing if it can't say."""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        if sys.platform == "darwin":
            handlers = plistlib.loads((Path.home() / _MACS_DEFAULTS).read_bytes()).get("LSHandlers", [])
            chosen: dict[str, str] = next((one for one in handlers if one.get("LSHandlerContentType") == macs_type), {})
            return chosen.get("LSHandlerRoleViewer") or chosen.get("LSHandlerRoleAll", "")
        command = ["xdg-mime", "query", "default", media_type]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ASKING_SECONDS)
        return os.fsdecode(done.stdout)
    return ""
