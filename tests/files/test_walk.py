import os
import random
import subprocess

import pytest
from support import BATTERY, GARDEN, write

from hare_cli.files.selection import Folder, Selection
from hare_cli.files.walk import survey
from hare_cli.system.home import Home


def found(root, scopes=None):
    selection = Selection({str(root): Folder()})
    return {os.path.relpath(path, root) for path in survey(selection, map(str, scopes or [root]), Home()).found}


def held(app, root):
    return {os.path.relpath(path, root) for path in app.files()}


@pytest.mark.parametrize("seed", range(25))
def test_ignore_files_mean_what_they_mean_to_git(docs, seed):
    rng = random.Random(seed)
    folders = ["", "a/", "b/", "a/b/", "a/b/a/", "b/c/"]
    files = [write(docs / f"{folder}{name}", "x") for folder in folders for name in ("x.log", "y.md", "c d")]
    patterns = "* *.log a a/ /a b/ a/b a/* a/** **/b */ /*.md a/**/y.md b/c/ y.m? [xy].* */x.log a/**/* #a [a".split()  # noqa: SIM905
    for folder in rng.sample(folders, 3):
        lines = [rng.choice(["", "", "!"]) + rng.choice(patterns) for _ in range(rng.randint(1, 4))]
        write(docs / folder / ".gitignore", rng.choice(["\n", "\r\n"]).join(lines))
    outside_a_repository = found(docs)
    subprocess.run(["git", "init", "-q", docs], check=True)
    listed = subprocess.check_output(["git", "ls-files", "-oz", "--exclude-per-directory=.gitignore"], cwd=docs)
    expected = {name for name in listed.decode().split("\0") if name and not name.endswith(".gitignore")}
    assert outside_a_repository == found(docs) == expected
    assert found(docs, files) == expected  # as the watcher asks, a file at a time


def test_later_ignore_files_override_earlier_ones(docs):
    for name in ("a.log", "b.log", "c.log"):
        write(docs / name, "x")
    write(docs / ".gitignore", "*.log".encode("utf-8-sig"))
    write(docs / ".ignore", "!a.log\n!b.log".encode("utf-16"))
    write(docs / ".hsearchignore", "b.log")
    assert found(docs) == {"a.log"}


def test_a_repositorys_rules_reach_a_folder_inside_it_unless_they_ignore_that_folder(docs):
    (docs / ".git").mkdir()
    write(docs / ".gitignore", "*.log\nbuild/\n")
    for name in ("src/a.log", "src/b", "build/c.log"):
        write(docs / name, "x")
    assert (found(docs / "src"), found(docs / "build")) == ({"b"}, {"c.log"})


def test_an_ignored_file_leaves_unless_it_was_named(app, docs):
    write(docs / "a.log", BATTERY)
    app.index(docs)
    app.tail(write(docs / "b.log", GARDEN))
    write(docs / ".gitignore", "*.log\n")
    assert app.index()["skipped"] == {"ignored": 1, "hidden": 1}
    assert held(app, docs) == {"b.log"}
    assert app.status(docs / "a.log")["detail"] == f"by *.log in {docs}/.gitignore"


def test_exclude_and_hidden_are_remembered_for_each_folder(app, docs):
    for name in ("one/.notes", "one/a.tmp", "one/.git/config", "two/.notes", "two/a.tmp"):
        write(docs / name, name)
    app.index(docs / "one", hidden=True, exclude=["*.tmp"])
    app.index(docs / "two")
    app.index()
    assert held(app, docs) == {"one/.notes", "two/a.tmp"}
    app.index(docs / "one", hidden=False, exclude=[""])
    assert held(app, docs) == {"one/a.tmp", "two/a.tmp"}


def test_links_pipes_and_the_index_itself_are_counted_and_left_alone(app, docs, tmp_path):
    write(docs / "a", BATTERY)
    (docs / "loop").symlink_to(docs)
    (docs / "out").symlink_to(write(tmp_path / "elsewhere" / "b", GARDEN).parent)
    (docs / "broken").symlink_to("nowhere")
    os.mkfifo(docs / "pipe")
    os.mkfifo(docs / ".gitignore")
    assert app.index(docs)["skipped"] == {"link": 3, "special": 1, "hidden": 1}
    assert held(app, docs) == {"a"}
    assert app.index(docs / "pipe")["skipped"] == {"special": 1}
    app.index(tmp_path, app.current.folder)
    assert held(app, tmp_path) == {"docs/a", "elsewhere/b", "config.toml"}


def test_overlapping_folders_give_each_file_once(app, docs):
    path = write(docs / "sub" / "a", BATTERY)
    assert app.index(docs, docs / "sub", path)["files_added"] == 1
    assert app.index()["files_unchanged"] == len(app.query("battery")) == 1
