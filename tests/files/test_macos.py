"""macOS's hidden flag, privacy controls and stand-in for git, by simulation."""

import errno
import os
import shutil
import stat
import sys
from types import SimpleNamespace

import pytest
from support import BATTERY, GARDEN, write

from hare_cli.files import git, skip
from hare_cli.files.selection import Folder, Selection
from hare_cli.files.walk import survey
from hare_cli.system.home import Home


def found(root, *scopes, hidden=False):
    files = survey(Selection({str(root): Folder(hidden)}), map(str, scopes or [root]), Home())
    return {os.path.relpath(path, root) for path in files.found}


def refuse(monkeypatch, function, name, number):
    """Have a function of `os` fail for paths that end in this name."""
    real = getattr(os, function)

    def refusing(path, *arguments, **options):
        if str(path).endswith(name):
            raise PermissionError(number, os.strerror(number))
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, function, refusing)


def test_the_hidden_flag_hides_all_but_the_way_to_the_cloud_drives(docs, monkeypatch):
    shown = {"a", "Library/Mobile Documents/b"}
    for name in (*shown, "Icon", "Private/c", "Library/Caches/d"):
        write(docs / name, GARDEN)
    lstat = os.lstat

    def flagged(path, **options):
        status = lstat(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        is_hidden = os.path.basename(path) in ("Icon", "Private", "Library", "Mobile Documents")
        return SimpleNamespace(**fields | {"st_flags": stat.UF_HIDDEN if is_hidden else 0})

    monkeypatch.setattr(os, "lstat", flagged)
    assert found(docs) == found(docs, *(docs / name for name in (*shown, "Icon", "Private/c"))) == shown
    assert found(docs, hidden=True) == shown | {"Icon", "Private/c"}
    assert found(docs / "Private") == {"c"}


@pytest.mark.parametrize("named", ["", "Documents"])
def test_a_folder_that_the_privacy_controls_close_says_what_to_allow(app, docs, monkeypatch, named):
    path = write(docs / "Documents" / "a", BATTERY)
    app.index(docs / named)
    monkeypatch.setattr(skip, "sys", SimpleNamespace(platform="darwin", executable=sys.executable))
    refuse(monkeypatch, "scandir", "/Documents", errno.EPERM)
    why = app.index()["unreachable"][str(docs / "Documents")]
    for advice in ("Full Disk Access", os.path.realpath(sys.executable), "hsearch stop"):
        assert advice in why
    assert app.status(path.parent)["detail"] == why
    assert app.files() == [str(path)]


@pytest.mark.parametrize(
    ("platform", "number", "detail"),
    [
        ("darwin", errno.EPERM, "macOS's privacy controls"),
        ("darwin", errno.EACCES, "Permission denied"),
        ("linux", errno.EPERM, "Operation not permitted"),
    ],
)
def test_only_that_refusal_of_a_file_is_put_down_to_them(app, docs, monkeypatch, platform, number, detail):
    app.index(docs)
    path = write(docs / "closed.txt", BATTERY)
    monkeypatch.setattr(skip, "sys", SimpleNamespace(platform=platform, executable=sys.executable))
    refuse(monkeypatch, "open", "closed.txt", number)
    monkeypatch.setattr(os, "access", lambda name, mode: name != str(path))
    assert app.status(path)["detail"].startswith(detail)
    assert app.index()["skipped"] == {"unreadable": 1}
    assert app.status(path)["detail"].startswith(detail)


def test_a_folder_that_is_known_by_its_name_is_never_listed(docs, monkeypatch):
    write(docs / "Library/Mobile Documents/a", GARDEN)
    for name in ("Library/Messages", "Photos Library.photoslibrary"):
        write(docs / name / "b", GARDEN)
        refuse(monkeypatch, "scandir", name, errno.EPERM)
    files = survey(Selection({str(docs): Folder()}), [str(docs)], Home())
    assert ([why.reason for why in files.skipped.values()], files.unreachable) == (["program-made"] * 2, {})


@pytest.mark.parametrize("has_tools", [False, True])
def test_the_stand_in_for_git_runs_only_with_the_developer_tools_behind_it(docs, tmp_path, monkeypatch, has_tools):
    stub = write(tmp_path / "bin/git", f"#!/bin/sh\n: > {tmp_path}/ran\n")
    select = write(tmp_path / "bin/xcode-select", f"#!/bin/sh\necho {tmp_path}/tools\nexit {0 if has_tools else 2}\n")
    for program in (stub, select):
        program.chmod(0o755)
    if has_tools:
        shutil.copy(stub, write(tmp_path / "tools" / stub.relative_to("/"), ""))
    write(docs / ".git/index", "")
    write(docs / "a", GARDEN)
    monkeypatch.setenv("PATH", str(stub.parent))
    monkeypatch.setattr(git, "_STUB", str(stub))
    monkeypatch.setattr(git, "sys", SimpleNamespace(platform="darwin"))
    assert found(docs) == {"a"}
    assert (tmp_path / "ran").exists() == has_tools
