"""What a program made stays out, and a person's folder of the same name stays in."""

import os
import subprocess
from pathlib import Path

import pytest
from files_of import members_of, tarred, zipped
from support import BATTERY, GARDEN, stored, write

from hare_cli.files import recognise
from hare_cli.files.ignore import scope_of_change
from hare_cli.files.made_by_programs import KINDS
from hare_cli.files.selection import Folder, Selection
from hare_cli.files.tree import DISK
from hare_cli.files.walk import survey
from hare_cli.system.home import Home

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# A program made this.\n"

# Each folder, with the markers that give it away.
MADE = {
    "env": ["pyvenv.cfg"],
    "project/lib": ["../pyvenv.cfg", "../pyproject.toml"],
    "miniforge3": ["conda-meta/history"],
    "lib/site-packages": [],
    "tool.egg-info": [],
    "lib/python3.12": ["os.py", "encodings/utf_8.py"],
    "__pycache__": [],
    "htmlcov": ["index.html"],
    "docs/_build": ["doctrees/index.doctree"],
    "tool/build": ["lib/tool.py", "../pyproject.toml"],
    "site/node_modules": [],
    "go/pkg/mod": [],
    "gopath/pkg/mod": ["cache/download/list"],
    ".cargo/registry": [],
    "vendor": ["modules.txt"],
    "vendor/bundle": ["ruby/gem"],
    "ios/Pods": ["../Podfile"],
    "Carthage": ["../Cartfile"],
    "deps": ["../mix.exs"],
    ".m2": [],
    "thumbs": ["CACHEDIR.TAG"],
    ".cache": [],
    ".next": [],
    "crate/target": ["../Cargo.toml"],
    "shop/target": ["../pom.xml"],
    "app/build": ["../build.gradle.kts"],
    "out": ["CMakeCache.txt"],
    "CMakeFiles": [],
    "builddir": ["meson-private/lock"],
    "DerivedData": [],
    "build": ["XCBuildData/manifest"],
    ".build": ["../Package.swift"],
    "bin": ["../obj/project.assets.json"],
    "game/Library": ["../Assets/a", "../ProjectSettings/a"],
    "Android/Sdk": ["platform-tools/adb", "licenses/a"],
    "flutter": ["bin/flutter", "bin/cache/a"],
    "sdk/go1.24": ["VERSION", "pkg/tool/a"],
    "google-cloud-sdk": ["bin/gcloud"],
    "jdk-21": ["release", "bin/java"],
    "MacOSX.sdk": ["SDKSettings.plist"],
    "homebrew/Cellar": ["../bin/brew"],
    "snap/firefox": ["common/a"],
    ".var/app": [],
    "Games/steamapps": [],
    ".vscode/extensions": [],
    "chromium": ["Local State", "Last Version"],
    "Profile 2": ["Preferences", "History"],
    "Chat": ["Local Storage/leveldb/LOG"],
    "x1y2.default": ["prefs.js", "places.sqlite"],
    "bird/cache2": ["../prefs.js", "../times.json", "../ImapMail/INBOX"],
    "AppData": ["Roaming/a"],
    "System Volume Information": [],
    "Library": ["Caches/a"],
    "Library/Logs": ["../Caches/a", "../CloudStorage/a"],
    "Mail/V10/MailData": [],
    "Editor.app": ["Contents/Info.plist"],
    "Sparkle.framework": ["Versions/A/a"],
    "Pictures/Photos Library.photoslibrary": [],
    "Shop.xcodeproj": [],
    "Backup.sparsebundle": [],
}
TRASHES = {
    ".Trash": [],
    ".Trash-1000": [],
    ".Trashes": [],
    ".local/share/Trash": [],
    "copy/Trash": ["files/a", "info/a.trashinfo"],
    "$RECYCLE.BIN": [],
    "Deleted Messages.mbox": [],
    "Trash.sbd": [],
    "Mail/.INBOX.Trash.2019": ["cur/a"],
    "[Gmail]/Papierkorb": ["cur/a"],
}
A_PERSONS = [
    *(f"{name}/a.txt" for name in ("Library", "target", "build", "env", "venv", "vendor", "bin", "Pods", "Trash")),
    "Library/Containers/a.txt",
    "Trash talk/cur/a.txt",
    "weather.app/a.txt",
    "testing.framework/a.txt",
    "snap/hooks/a.txt",
    "pkg/mod/a.txt",
    "Default/History/a.txt",
    "untagged/CACHEDIR.TAG",
    "built in place/CMakeCache.txt",
    "built in place/CMakeLists.txt",
]


def files_in(folder, markers):
    names = [os.path.normpath(f"{folder}/{name}") for name in ("deep/text.txt", *markers)]
    return {name: TAG if name.endswith(".TAG") else GARDEN for name in names}


def make(root, files):
    for name, text in files.items():
        write(root / name, text)


def walked(root, *scopes, hidden=True):
    return survey(Selection({str(root): Folder(hidden)}), map(str, scopes or [root]), Home())


def held(app, root):
    return {os.path.relpath(path, root) for path in app.files()}


@pytest.mark.parametrize("folder", MADE | TRASHES)
def test_it_is_left_out_until_it_is_named(docs, folder):
    make(docs, files_in(folder, (MADE | TRASHES)[folder]))
    text = docs / folder / "deep/text.txt"
    for scope in (docs, text):  # A watch asks for one file at a time.
        files = walked(docs, scope)
        assert str(text) not in files.found
        assert files.skipped[str(docs / folder)].reason == ("program-made" if folder in MADE else "deleted")
    for named in (docs / folder, text.parent):
        assert str(text) in walked(named).found


def test_every_entry_of_the_table_has_a_sample(tmp_path):
    met = set()
    for number, (folder, markers) in enumerate((MADE | TRASHES).items()):
        make(tmp_path / str(number), files_in(folder, markers))
        path = str(tmp_path / str(number) / folder)
        met.update(recognise._kinds_by_name(path, DISK), recognise._kinds_by_markers(path, None, DISK))
    assert met == set(KINDS)


def test_a_persons_folders_of_such_names_stay_in(docs):
    make(docs, dict.fromkeys(A_PERSONS, GARDEN))
    assert set(walked(docs).found) == {str(docs / name) for name in A_PERSONS}


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar", tarred)])
def test_the_same_holds_in_an_archive(docs, name, pack):
    members = dict.fromkeys(A_PERSONS, GARDEN)
    made = {}
    for number, (folder, markers) in enumerate((MADE | TRASHES).items()):
        if "/." not in f"/{folder}":
            members |= files_in(f"{number}/{folder}", markers)
            made[f"{number}/{folder}"] = "program-made" if folder in MADE else "deleted"
    texts, reasons = members_of(write(docs / name, pack(members)))
    assert made.items() <= reasons.items()
    assert set(A_PERSONS) <= texts.keys()


def test_it_is_counted_and_explained_and_what_was_indexed_leaves(app, home, docs):
    make(docs, {"note.md": BATTERY, "env/lib/site-packages/a.py": "walrus = 1\n", "env/bin/activate": "zqxjkvbw\n"})
    assert app.index(docs)["files_added"] == 2
    write(docs / "env/pyvenv.cfg", "home = /usr/bin\n")
    summary = app.index()
    assert (summary["files_removed"], summary["skipped"]) == (1, {"program-made": 1})
    assert not stored(home, "zqxjkvbw")
    detail = f"it is in {docs}/env: it is a Python virtual environment; name it alone to index it"
    assert app.status(docs / "env/bin/activate")["detail"] == detail
    app.index(docs / "env")
    assert held(app, docs) == {"note.md", "env/pyvenv.cfg", "env/bin/activate", "env/lib/site-packages/a.py"}
    assert "it was left out as program-made" in app.notes[0]


def test_a_shells_star_brings_in_only_what_it_was_typed_inside(app, docs):
    make(docs, dict.fromkeys(["notes/a", "node_modules/one/a", "node_modules/one/node_modules/two/a"], GARDEN))
    write(docs / "node_modules/three/a", BATTERY)
    assert app.index(*docs.iterdir())["skipped"] == {"program-made": 1}
    assert held(app, docs) == {"notes/a"}
    why = "it is a folder of installed JavaScript packages"
    assert app.notes == [f"leaving out {docs}/node_modules: {why}. Name it alone to bring it in"]
    assert app.index(*(docs / "node_modules").iterdir())["files_added"] == 3


@pytest.mark.parametrize("named", ["", "Library", "Library/CloudStorage"])
def test_a_macs_cloud_drives_and_mail_stay_in(docs, named):
    kept = ["Mobile Documents/com~apple~CloudDocs/a.txt", "CloudStorage/Dropbox/a.txt", "Mail/V10/id/INBOX.mbox/1.emlx"]
    others = ["Caches/a", "Application Support/Chat/a", "Mail/V10/MailData/a", "CloudStorage/Dropbox/node_modules/a"]
    make(docs / "Library", dict.fromkeys(kept + others, GARDEN))
    paths = [docs / "Library" / name for name in kept]
    assert set(walked(docs / named).found) == {str(path) for path in paths if path.is_relative_to(docs / named)}


@pytest.mark.parametrize(
    ("changed", "scope"),
    [
        ("env/pyvenv.cfg", "env"),
        ("Editor.app/Contents", "Editor.app"),
        ("notes/Contents", "notes/Contents"),
        ("code/README.md", "code/README.md"),
        ("code/.gitignore", "code"),
        ("code/.git/index", "code"),
        ("code/.git/info/exclude", "code"),
    ],
)
def test_a_marker_that_comes_or_goes_has_its_folder_looked_at(docs, changed, scope):
    assert scope_of_change(str(docs / changed)) == str(docs / scope)


def test_a_dot_does_not_hide_what_git_tracks(docs):
    tracked = [".github/workflows/ci.yml", ".config/editor/init.lua", "src/.editorconfig"]
    untracked = [".config/chat/history", ".config/editor/session", ".notes"]
    make(docs, dict.fromkeys(tracked + untracked, GARDEN) | {".env": "API_TOKEN=h7Fq2LmZ9xWc4Rt8\n"})
    subprocess.run(["git", "init", "-q"], cwd=docs, check=True)
    subprocess.run(["git", "add", ".env", *tracked], cwd=docs, check=True)
    for scopes in ([docs], [docs / name for name in (".env", *tracked, *untracked)]):
        files = walked(docs, *scopes, hidden=False)
        assert set(files.found) == {str(docs / name) for name in tracked}
        assert files.skipped[str(docs / ".env")].reason == "secret"
        assert files.skipped[str(docs / ".config/chat")].reason == "hidden"
    assert {Path(path).name for path in walked(docs / ".config/editor", hidden=False).found} == {"init.lua", "session"}
