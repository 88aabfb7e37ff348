"""Homes that the released commits wrote: see make_format_1.py and make_format_2.py in tests/data."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    GARDEN,
    App,
    append,
    assert_same_index,
    names,
    released_home_built_afresh,
    stored,
    traces,
    unpack_released_home,
    wait_for,
    write,
)

from hare_cli.engines.protocol import WHOLE, WINDOWS
from hare_cli.errors import HsearchError
from hare_cli.files.identity import stamp_of
from hare_cli.store import migrations
from hare_cli.store.manifest import FORMAT, Manifest
from hare_cli.store.migrations import copying, draft
from hare_cli.store.table import Table, manifests
from hare_cli.text import formats

SECRETS = ["zqsecretone1", "zqsecretthree3", "zqsecretfour4", "zqsecretfive5", "Kx7Lm2Pw9"]
FORMAT_2_SECRETS = ["zqsecretkeyone", "zqsecrettwo", "zqsecretkeyfive", "6six", "5425233430109903"]
E5 = {"engine": "transformer"}


@pytest.fixture
def old(tmp_path):
    """The folder of the default index, in a home of format 1."""
    unpack_released_home(tmp_path, format=1)
    return next(tmp_path.glob("home/indexes/hare-mini-*"))


@pytest.fixture
def format_2(tmp_path):
    """The folder of the default index, in a home of format 2."""
    unpack_released_home(tmp_path, format=2)
    return next(tmp_path.glob("home/indexes/hare-mini-*"))


def edit_manifest(folder, **changes):
    (folder / "index.json").write_text(json.dumps(json.loads((folder / "index.json").read_text()) | changes))


def assert_whole(app, root):
    status = app.status()
    assert (status["format"], status["engine"], len(status["other_indexes"])) == (FORMAT, "hare-mini", 2)
    assert status["folders"] == [f"{root}/docs", f"{root}/usb"]
    assert status["named_files"] == [
        f"{root}/{name}" for name in ("home/streams/standup", "loose/.env", "loose/named.txt")
    ]
    assert (status["forgotten"], status["excludes"]) == ([f"{root}/docs/private"], {f"{root}/docs": ["*.tmp"]})
    found = {word: names(app.keyword(word)) for word in ("walrus", "pelican", "stork", "invoice", "narwhal", "badger")}
    assert list(found.values()) == [[".notes"], ["named.txt"], ["standup"], ["page.html"], [], []]
    assert app.keyword("otter")[0]["time"] == 3723.5
    assert not stored(root / "home", *SECRETS)


def test_everything_carries_over_and_ends_as_a_fresh_build(app, old, fresh, tmp_path):
    specs = {folder: json.loads((folder / "index.json").read_text())["spec"] for folder in old.parent.iterdir()}
    assert stored(tmp_path / "home", *SECRETS) == set(SECRETS)
    (tmp_path / "usb").rename(tmp_path / "unplugged")
    assert_whole(app, tmp_path)
    assert any(event["event"] == "progress" for event in app.events)
    assert {folder: json.loads((folder / "index.json").read_text())["spec"] for folder in specs} == specs
    assert {"tulip", "puffin"} == stored(tmp_path / "home", "tulip", "puffin")
    assert "zqsecretfive5" in (tmp_path / "home/streams/standup").read_text()

    (tmp_path / "unplugged").rename(tmp_path / "usb")
    summary = app.index()
    assert (summary["files_added"], summary["skipped"]["secret"]) == (0, 2)
    assert not stored(tmp_path / "home", "zqsecrettwo2")  # which only its file could show to be one
    append(tmp_path / "docs/long.txt", GARDEN)
    assert 0 < app.index()["tokens_encoded"] < 330
    assert_same_index(*released_home_built_afresh(app, fresh, tmp_path))


def test_another_engines_index_keeps_its_consent_and_gains_windows(app, old, tmp_path):
    assert app.index(choice={"engine": "hare"})["chunks_encoded"] > 0
    assert all(WINDOWS in vectors for _, _, vectors in app.snapshot())


def test_old_vectors_serve_until_their_passages_have_windows(app, format_2, tmp_path):
    def battery_vectors():
        return next(vectors for (path, _), _, vectors in app.snapshot() if path.endswith("battery.md"))

    app.status()  # This upgrades the index.
    assert list(battery_vectors()) == [WHOLE]
    app.read_text(next(tmp_path.glob("docs/**/battery.md")))
    assert list(battery_vectors()) == [WHOLE]
    assert names(app.query("power saving"))[0] == "battery.md"
    app.index()
    assert list(battery_vectors()) == [WHOLE, WINDOWS]


def test_hare_minis_vectors_gain_their_second_view(app, old, tmp_path):
    assert app.index(tmp_path / "docs/long.txt")["chunks_encoded"] > 3
    assert names(app.keyword("long")) == ["long.txt"] * 3
    rows = app.current.snapshot().all_rows()
    assert sum(len(row.vectors[WHOLE]) == 2 for row in rows) >= 3


def test_an_index_without_its_cards_prompts_is_encoded_again(app, old, fresh, tmp_path):
    answer = app.answer("tulip", choice=E5)
    assert (names(answer["hits"]), answer["waiting"]) == (["a.txt"], 1)
    app.index(choice=E5)
    assert len(app.status()["other_indexes"]) == 2
    assert_same_index(app.snapshot(), fresh(tmp_path / "small", choice={**E5, "model": "intfloat/e5-small-v2"}))


def test_after_new_shipped_weights_one_query_sets_the_resident_process_to_encode(app, cli, old, tmp_path):
    edit_manifest(old, weights=Manifest.read(old).weights.partition("+")[0] + "+earlier")
    (tmp_path / "usb").rename(tmp_path / "unplugged")
    done = cli.run("query", "backlight")
    assert "battery.md" in done.stdout
    assert "waiting to be encoded" in done.stderr
    wait_for(lambda: not (old / migrations.CATCHING_UP).exists())
    assert app.status()["chunks_waiting"] == 0
    assert names(cli.json("query", "power saving", "--mode", "semantic"))[0] == "battery.md"


def test_format_2_opens_whole_and_is_cleaned_without_its_files(app, format_2, tmp_path):
    assert stored(tmp_path / "home", *FORMAT_2_SECRETS) == set(FORMAT_2_SECRETS)
    (tmp_path / "usb").rename(tmp_path / "unplugged")
    status = app.status()
    assert (status["format"], status["folders"]) == (FORMAT, [f"{tmp_path}/docs", f"{tmp_path}/usb"])
    assert (status["forgotten"], status["excludes"]) == ([f"{tmp_path}/docs/private"], {f"{tmp_path}/docs": ["*.tmp"]})
    assert status["with_secrets"] == [f"{tmp_path}/loose/insisted.txt"]
    expected = {
        "walrus": [".notes"],
        "stork": ["standup"],
        "tapir": ["old.zip"],
        "wombat": ["shot.png"],
        "zqinsistedkey": ["insisted.txt"],
        "narwhal": [],
        "badger": [],
    }
    assert {word: names(app.keyword(word)) for word in expected} == expected
    unplugged_words = {"puffin", "heron", "marmot", "ibis", "gecko"}
    assert stored(tmp_path / "home", *unplugged_words) == unplugged_words
    assert not stored(tmp_path / "home", *FORMAT_2_SECRETS)
    assert traces(format_2 / "scans", "wombat") == {"wombat"}
    # Only the passages that a mask has changed lose their vectors.
    assert 0 < sum(not vectors for _, _, vectors in app.snapshot()) <= 8 < status["chunks"]
    assert names(app.query("power saving", mode="semantic"))[0] == "battery.md"

    (tmp_path / "unplugged").rename(tmp_path / "usb")
    # A path is stored as it is, but the password in it is no longer a word that finds the file.
    assert names(app.keyword("tax")) == ["tax (password Zqsecret3three).txt"]
    assert app.keyword("zqsecret3three") == []


def test_format_2_ends_as_a_fresh_build_and_repeats_no_ocr(app, format_2, fresh, tmp_path):
    summary = app.index()
    assert not [event for event in app.events if event.get("phase") == "OCR"]
    assert summary["chunks_encoded"] <= app.status()["chunks"]  # Each is encoded once, for its windows.
    assert names(app.keyword("lemur")) == ["keys.md"]  # That release took it for a file of secrets.
    append(tmp_path / "docs/long.txt", GARDEN)
    assert 0 < app.index()["tokens_encoded"] < 330
    assert_same_index(*released_home_built_afresh(app, fresh, tmp_path))


def test_a_torn_last_commit_costs_only_that_commit(app, format_2, tmp_path):
    table = Table(format_2 / "table", 384)
    table.delete("key = 0")
    manifests(format_2 / "table")[0].write_bytes(b"")
    assert names(app.keyword("pelican")) == ["named.txt"]


def test_two_commands_at_once_migrate_once(app, models, format_2):
    other = App(app.home.path, models)
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(lambda one: names(one.keyword("pelican")), [app, other]))
    assert found == [["named.txt"], ["named.txt"]]


def test_the_released_version_cannot_write_to_a_migrated_index(app, format_2):
    app.status()
    with pytest.raises(IsADirectoryError):
        (format_2 / "writer.lock").open("w")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("error", [Killed(), OSError(28, "No space left on device")], ids=["killed", "full disk"])
@pytest.mark.parametrize(
    "step",
    [
        (Table, "append"),
        (draft, "write_twice"),
        (Manifest, "write"),
        (migrations, "_remove_what_old_formats_used"),
        (draft, "sync_paths"),
    ],
    ids=lambda step: step[1],
)
def test_a_failure_at_any_step_loses_nothing(app, old, tmp_path, monkeypatch, step, error):
    def fail(*arguments):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(*step, fail)
        if isinstance(error, Killed):
            patch.setattr(draft.Draft, "discard", lambda self: None)
        with pytest.raises((Killed, HsearchError, OSError)):
            app.index()
    app.restart()
    assert_whole(app, tmp_path)


def test_a_damaged_table_keeps_what_cannot_be_rebuilt(app, old, tmp_path):
    shutil.rmtree(old / "table")
    app.index()
    assert_whole(app, tmp_path)


def test_a_newer_index_is_left_alone_and_blocks_nothing(app, old, tmp_path):
    edit_manifest(newer := next(old.parent.glob("transformer-*")), format=FORMAT + 1, spec="anything", built=2**63)

    def contents():
        return {path: path.read_bytes() for path in newer.rglob("*") if path.is_file()}

    before = contents()
    assert app.forget(tmp_path / "docs/battery.md")["files"] == 1
    assert "newer hsearch" in app.notes[-1]
    assert (app.status()["engine"], app.index()["files_removed"]) == ("hare-mini", 0)
    with pytest.raises(HsearchError, match="newer hsearch"):
        app.query("tulip", choice=E5)
    assert contents() == before


@pytest.mark.parametrize("format", [1, 2])
def test_a_folder_from_train_still_loads(app, tmp_path, format):
    unpack_released_home(tmp_path, format)
    app.index(tmp_path / "small", choice={"engine": "hare-mini", "model": str(tmp_path / "trained")})
    assert app.query(GARDEN, mode="semantic")[0]["score"] == pytest.approx(1, abs=1e-3)


def test_when_a_reader_improves_only_its_files_are_read_again(app, docs, monkeypatch):
    for name, text in {"a.srt": GARDEN, "b.srt": b"\0\1\2\3" * 9, "c.txt": GARDEN}.items():
        write(docs / name, text)
    wait_for(lambda: stamp_of(docs / "c.txt").is_old_enough())
    app.index(docs)
    old, new = formats.BY_NAME["srt"], formats.Format("srt", "srt", version=2)
    monkeypatch.setitem(formats._BY_EXTENSION, "srt", new)
    monkeypatch.setattr("hare_cli.store.record.READERS", formats.READERS - {old.reader} | {new.reader})
    app.restart()
    summary = app.index()
    assert (summary["files_updated"], summary["files_unchanged"], summary["tokens_encoded"]) == (1, 1, 0)
    assert sorted(record.reader for record in app.current.files.all()) == [formats.PLAIN.reader, new.reader, new.reader]


@pytest.mark.parametrize("format", [1, 2])
def test_a_migration_gives_todays_terms_without_reading_the_files(app, tmp_path, monkeypatch, format):
    unpack_released_home(tmp_path, format=format)
    masked = copying._masked

    def with_more_words(passage, text):
        """The released homes have none of these words, so add them to the stored text as it is copied."""
        return masked(passage, text + " ask Will about \x1b(0.NET")

    monkeypatch.setattr(copying, "_masked", with_more_words)
    assert app.status()["format"] == FORMAT
    vocabulary = app.current.snapshot().vocabulary
    assert vocabulary.count("Will") == vocabulary.count(".net") > 0
    assert vocabulary.count(".note")  # This comes from the name of the file .notes.
