"""No command widens what is indexed as a side effect."""

import os
import random
import subprocess
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import BATTERY, GARDEN, names, write

from hare_cli.errors import HsearchError
from hare_cli.files import identity, paths
from hare_cli.files.selection import Folder, Selection
from hare_cli.files.walk import survey
from hare_cli.ingest import changes
from hare_cli.system import disk
from hare_cli.system.home import Home


def held(app, root):
    return {os.path.relpath(path, root) for path in app.files()}


def tree(root, *files):
    for name in files:
        write(root / name, f"text of {name}")


def git(folder, *arguments, **options):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, **options).stdout


def test_excludes_add_up_and_only_an_empty_one_clears(app, docs):
    tree(docs, "one/a", "one/b", "one/c", "one/d", "two/a", "two/b")
    app.index(docs / "one", exclude=["a"])
    app.index(docs / "two")
    app.index(exclude=["b"])
    app.index(docs / "one", exclude=["c"])
    assert held(app, docs) == {"one/d", "two/a"}
    app.index(docs / "one", exclude=["", "d"])
    assert held(app, docs) == {"one/a", "one/b", "one/c", "two/a"}


def test_the_settings_file_adds_to_a_folders_rules_only_while_it_says_so(app, cli, docs):
    tree(docs, "a", "b", "c", ".d")
    app.index(docs, exclude=["a"])
    settings = Path(os.environ["HSEARCH_CONFIG"])
    settings.write_text('[index]\nexclude = ["b"]')
    cli.run("index")
    assert held(app, docs) == {"c"}
    settings.write_text("hidden = true")
    app.index()
    assert held(app, docs) == {"b", "c", ".d"}
    settings.write_text("")
    app.index()
    assert held(app, docs) == {"b", "c"}


def test_a_subfolder_keeps_the_rules_from_above_it(app, docs):
    tree(docs, "sub/a.tmp", "sub/b.log", "sub/c.bak", "sub/anchored", "sub/own", "sub/kept")
    write(docs / ".hsearchignore", "*.log")
    write(docs / ".gitignore", "*.bak")
    app.index(docs, exclude=["*.tmp", "/sub/anchored"])
    app.index(docs / "sub", exclude=["own", "!a.tmp"])
    assert (held(app, docs), app.notes) == ({"sub/kept"}, [])


def test_another_engines_index_keeps_out_the_same(app, docs):
    tree(docs, "a", "b")
    app.index(docs, exclude=["a"])
    app.index(docs, choice={"engine": "transformer"})
    assert held(app, docs) == {"b"}


def test_bringing_a_path_back_is_announced(app, docs):
    tree(docs, "plain", "a.tmp", "diary", "build/out", "build/b.tmp")
    write(docs / ".hsearchignore", "build/")
    app.index(docs, exclude=["*.tmp"])
    app.forget(docs / "diary")
    app.index(docs / "diary")
    app.index(*docs.glob("[!.]*"))
    assert held(app, docs) == {"plain", "a.tmp", "diary", "build/out"}
    said = {note.split()[1].rpartition("/")[2]: note.partition("it was ")[2].split()[0] for note in app.notes}
    assert said == {"diary": "forgotten.", "a.tmp": "excluded", "build": "ignored"}


@pytest.mark.parametrize("has_births", [True, False], ids=["birth times", "inodes alone"])
def test_rules_follow_a_folder_that_is_renamed(app, docs, tmp_path, monkeypatch, has_births):
    if not has_births:
        monkeypatch.setattr(identity, "_born_on_linux", lambda path: 0)
    tree(docs, "work/private/a", "work/diary", "work/b.tmp", "work/kept")
    app.index(docs)
    app.index(docs / "work", exclude=["*.tmp"])
    for name in ("private", "diary"):
        app.forget(docs / "work" / name)
    write(docs / "work" / "draft", "saved anew").replace(docs / "work" / "diary")
    (docs / "work").rename(docs / "job")
    app.index()
    assert held(app, docs) == {"job/kept"}
    moved = tmp_path / "moved"
    docs.rename(moved)
    app.index(moved)
    assert {name for name in held(app, moved) if ".." not in name} == {"job/kept"}
    app.index(moved / "job" / "private")
    app.index(moved)
    assert "job/private/a" in held(app, moved)


def test_a_forgotten_folder_stays_out_under_a_new_name_but_a_new_one_gets_in(app, docs):
    tree(docs, "private/a", "gone/a")
    app.index(docs)
    if not identity.identity_of(str(docs)).born:
        pytest.skip("this file system has no times of birth")
    for name in ("private", "gone"):
        app.forget(docs / name)
    (docs / "private").rename(docs / "renamed")
    subprocess.run(["rm", "-r", docs / "gone"], check=True)
    tree(docs, "new/a")  # which is likely to get the same inode
    app.index()
    assert held(app, docs) == {"new/a"}


@pytest.mark.parametrize("name", ["selection.json", "index.json"])
@pytest.mark.parametrize("damage", [b"", b"\0" * 99, None], ids=["empty", "zeroed", "deleted"])
def test_a_damaged_file_is_read_from_its_spare(app, docs, name, damage):
    tree(docs, "a", "private")
    app.index(docs)
    app.forget(docs / "private")
    path = app.current.folder / name
    if damage is None:
        path.unlink()
    else:
        path.write_bytes(damage)
    app.restart()
    assert app.index()["skipped"] == {"forgotten": 1}


def test_with_no_sound_selection_searching_goes_on_and_indexing_stops(app, docs):
    app.index(write(docs / "a", BATTERY).parent)
    for path in app.current.folder.glob("selection.json*"):
        path.write_bytes(b"")
    assert names(app.keyword("battery")) == ["a"]
    with pytest.raises(HsearchError, match="repeat each `hsearch forget`"):
        app.index(docs)


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_git_check_ignore(docs, tmp_path, seed):
    rng = random.Random(seed)
    folders = ["", "a/", "a/b/", "nested/", "nested/a/"]
    files = [f"{folder}{name}" for folder in folders for name in ("x.log", "y.md", "Z")]
    tree(docs, *files)
    for top in (docs, docs / "nested"):
        git(top, "init", "-q")
        git(top, "add", "-f", *rng.sample(["x.log", "y.md", "a/x.log", "a/Z"], 2))
    git(docs, "config", "core.ignoreCase", rng.choice(["true", "false"]))
    named = rng.choice([tmp_path / "xdg" / "git" / "ignore", tmp_path / "own ignore"])
    if named.name != "ignore":
        git(docs, "config", *rng.choice([["--global"], []]), "core.excludesFile", named)
    lists = [
        named,
        docs / ".git/info/exclude",
        docs / "nested/.git/info/exclude",
        docs / ".gitignore",
        docs / "a/.gitignore",
    ]
    for path in lists:
        patterns = rng.sample(["*.log", "y.md", "a/", "b", "z", "/x.log", "a/*"], rng.randint(0, 2))
        write(path, "\n".join(rng.choice(["", "", "!"]) + pattern for pattern in patterns))

    def is_ignored(name):
        top, relative = ("nested", name[7:]) if name.startswith("nested/") else ("", name)
        return bool(git(docs / top, "check-ignore", relative))

    expected = {str(docs / name) for name in files if not is_ignored(name)}
    selection = Selection({str(docs): Folder()})
    assert set(survey(selection, [str(docs)], Home()).found) == expected
    assert set(survey(selection, [str(docs / name) for name in files], Home()).found) == expected


def test_a_worktree_has_its_repositorys_excludes_and_no_program_of_its_runs(docs, tmp_path):
    git(docs, "init", "-q")
    git(docs, "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "start")
    work = tmp_path / "work"
    git(docs, "worktree", "add", work)
    git(docs, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    write(docs / ".git/info/exclude", "*.log")
    tree(work, "a.log", "b")
    assert list(survey(Selection({str(work): Folder()}), [str(work)], Home()).found) == [str(work / "b")]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("swapped", ["sub", "sub/a.txt", "sub/b.html"])
def test_what_becomes_a_link_after_the_walk_is_not_followed(app, docs, tmp_path, monkeypatch, swapped):
    for name in ("sub/a.txt", "sub/b.html"):
        write(docs / name, GARDEN)
        write(tmp_path / "private" / name, BATTERY)

    def then_swap(*arguments):
        found = survey(*arguments)
        (docs / swapped).rename(tmp_path / "away")
        (docs / swapped).symlink_to(tmp_path / "private" / swapped)
        return found

    monkeypatch.setattr(changes, "survey", then_swap)
    assert app.index(docs)["skipped"] == {"link": 2 if swapped == "sub" else 1}
    assert "backlight" not in str(app.snapshot())


def test_a_named_folder_that_is_moved_and_linked_keeps_its_rules_and_vectors(app, docs, tmp_path):
    tree(docs, "a", "private", "b.tmp")
    app.index(docs, exclude=["*.tmp"])
    app.forget(docs / "private")
    subprocess.run(f"cp -r {docs} {tmp_path}/disk && rm -r {docs} && ln -s disk {docs}", shell=True, check=True)
    assert app.index()["chunks_encoded"] == 0
    assert app.files() == [str(tmp_path / "disk" / "a")]


def test_a_tree_1100_folders_deep_comes_and_goes(app, docs):
    folder = str(docs)
    for _ in range(1100):
        folder += "/d"
        os.mkdir(folder)
    Path(folder, "a").write_text(BATTERY)
    try:
        assert app.index(docs)["files_added"] == 1
        assert app.status(f"{folder}/a")["state"] == "indexed"
    finally:
        subprocess.run(["rm", "-rf", docs / "d"], check=True)
    write(docs / "b", GARDEN)
    assert app.index()["files_removed"] == 1


# macOS, by simulation


def test_a_path_in_another_case_or_normal_form_is_the_same_path(docs, monkeypatch):
    on_disk = write(docs / "Notes" / unicodedata.normalize("NFD", "Café.md"), "x")

    def folded(path):
        return unicodedata.normalize("NFC", str(path)).casefold()

    known = {folded(path) for path in (on_disk, *on_disk.parents)}
    monkeypatch.setattr(os.path, "lexists", lambda path: folded(path) in known)
    assert paths.real(f"{docs}/NOTES/café.md") == paths.real_but_last(f"{docs}/notes/CAFÉ.md") == str(on_disk)


def test_two_names_that_differ_in_case_stay_two_where_the_disk_has_both(docs):
    both = [str(write(docs / name, "x")) for name in ("a", "A")]
    assert list(map(paths.real, both)) == both or os.path.samefile(*both)


def test_a_cloud_placeholder_is_never_opened_and_keeps_its_index(app, docs, monkeypatch):
    app.index(write(docs / "a", BATTERY).parent)
    write(docs / "b", GARDEN)
    (docs / "a").touch()
    lstat = os.lstat
    opened = []
    os_open = os.open

    def dataless(path, **options):
        status = lstat(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_flags": 0x40000000}) if os.path.basename(path) in ("a", "b") else status

    monkeypatch.setattr(os, "lstat", dataless)
    monkeypatch.setattr(
        os, "open", lambda path, *rest, **options: opened.append(path) or os_open(path, *rest, **options)
    )
    summary = app.index()
    assert (summary["skipped"], summary["files_removed"], app.keyword("battery")) == ({"in the cloud": 2}, 0, [])
    assert not {"a", "b"} & set(opened)


def test_a_durable_write_asks_for_a_full_sync_where_there_is_one(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(disk, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, command: asked.append(command)))
    disk.write_atomically(tmp_path / "a", b"x")
    assert asked == [51, 51]  # the file, and its folder


def test_patterns_that_git_takes_and_python_does_not(docs):
    tree(docs, "1.cls", "a.cls", "b.txt")
    write(docs / ".gitignore", "[[:digit:]].cls\n[z-a].txt\n***/b.txt\n")
    assert list(survey(Selection({str(docs): Folder()}), [str(docs)], Home()).found) == [str(docs / "a.cls")]


def test_an_exclude_can_be_spelled_as_a_path_and_follows_a_rename(app, docs):
    tree(docs, "one/a", "two/a", "three/a", "work/private/a", "kept")
    globs = ["./one", "docs/two/", str(docs / "three"), "work/private"]
    app.index(docs, exclude=globs, working_folder=str(docs.parent))
    (docs / "work").rename(docs / "job")
    app.index()
    assert held(app, docs) == {"kept"}


def test_a_later_rule_holds_for_paths_that_a_shell_glob_named(app, docs):
    tree(docs, "a", "b", "sub/c", "kept")
    app.index(docs)
    app.index(*docs.iterdir())
    write(docs / ".hsearchignore", "a")
    app.index(docs, exclude=["b", "sub/"])
    assert held(app, docs) == {"kept"}


def test_a_forgotten_file_stays_out_after_a_save_and_a_rename(app, docs):
    tree(docs, "a", "kept")
    app.index(docs)
    app.forget(docs / "a")
    write(docs / "draft", "saved anew").replace(docs / "a")
    app.index()
    (docs / "a").rename(docs / "b")
    app.index()
    assert held(app, docs) == {"kept"} or not identity.identity_of(str(docs)).born
