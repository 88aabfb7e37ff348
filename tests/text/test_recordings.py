"""Finished recordings. One test has the default Whisper, and the others the smallest."""

import json
import os
import shutil

import numpy as np
import pytest
from sounds import encoded, sound, unfinished_wav, wav
from support import App, append, names, prose, stored, traces, write

from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.engines.speech.singing import verdict_on
from hare_cli.engines.speech.voice import FRAME
from hare_cli.errors import Cancelled, HsearchError
from hare_cli.system import extras
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings
from hare_cli.text.recordings.kinds import kind_of
from hare_cli.text.recordings.transcripts import Draft

SUBTITLES = "1\n00:00:07,000 --> 00:00:09,000\nThe <i>walrus</i> has arrived.\n\n"


@pytest.fixture
def app(home, models):
    return App(home, models, Settings(fresh_seconds=0, close_reading=False, whisper="tiny"))


@pytest.fixture
def heard(monkeypatch):
    """The start and the end, in seconds, of each stretch that wasn't known already."""
    stretches = []
    add = Draft.add

    def noting(draft, stretch):
        stretches.append((stretch.start / SAMPLE_RATE, stretch.end / SAMPLE_RATE))
        add(draft, stretch)

    monkeypatch.setattr(Draft, "add", noting)
    return stretches


def test_the_default_model_finds_what_was_said_and_when(home, models, docs):
    app = App(home, models)
    memo = write(docs / "memo.m4a", encoded(sound(1, "garden", 70, "battery", 1), "ipod", "aac"))
    write(docs / "notes.txt", prose(0, 5))
    assert app.index(docs)["files_added"] == 2
    best = app.query("how long should the power hold out")[0]
    assert best["path"] == str(memo)
    assert [hit["time"] for word in ("roses", "battery") for hit in app.keyword(word)] == pytest.approx([1, 74], abs=1)
    assert list(app.api().text(memo)) == [
        "The roses in the garden need water every morning.\nWe agreed that the battery must last for a whole month.\n"
    ]
    phases = [event["phase"] for event in app.events if event["event"] == "progress"]
    assert set(phases[phases.index("transcribing") :]) == {"transcribing"}


def test_the_command_shows_minutes_and_seconds_and_prints_subtitles(cli, docs, tmp_path):
    append(tmp_path / "config.toml", 'whisper = "tiny"\n')
    memo = write(docs / "memo.wav", wav(sound(65.5, "invoice", 1)))
    cli.run("index", docs)
    assert "1:05" in cli.run("query", "kitchen invoice").stdout
    assert "kitchen" in cli.run("read", memo).stdout
    *header, times, text = cli.run("read", memo, "--vtt").stdout.splitlines()
    assert (header, times[:8], "kitchen" in text) == (["WEBVTT", "Language: en", ""], "00:01:05", True)
    page = write(docs / "a.html", "<p>Tea &amp; cake</p>")
    assert cli.run("read", page).stdout.strip() == "Tea & cake"
    assert "is no recording" in cli.fails("read", page, "--vtt")


def test_the_usual_formats_are_heard_newest_first(app, docs, monkeypatch):
    formats = {"mp3": ("mp3", "mp3"), "flac": ("flac", "flac"), "opus": ("ogg", "libopus"), "mp4": ("mp4", "aac")}
    for age, (suffix, (format, codec)) in enumerate(formats.items()):
        path = write(docs / f"a.{suffix}", encoded(sound(2, "invoice", 1), format, codec, with_video=suffix == "mp4"))
        os.utime(path, (10**9 - age, 10**9 - age))
    begun = []
    take = Draft.take
    monkeypatch.setattr(Draft, "take", lambda draft: begun.append(draft._file.path.rpartition(".")[2]) or take(draft))
    app.index(docs)
    assert list(dict.fromkeys(begun)) == list(formats)
    assert [hit["time"] for hit in app.keyword("kitchen")] == pytest.approx([2] * 4, abs=0.6)


def test_silence_noise_and_a_tune_give_no_text_and_need_no_model(app, docs, monkeypatch):
    monkeypatch.setattr("hare_cli.text.recordings.hearing.Ears.model_folder", lambda ears: pytest.fail("no speech"))
    seconds = np.arange(40 * SAMPLE_RATE) / SAMPLE_RATE
    pitches = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, 80)[(2 * seconds).astype(int)] / 12)
    write(docs / "silence.wav", wav(np.zeros(len(seconds), np.int16)))
    write(docs / "hiss.wav", wav(np.random.default_rng(0).normal(0, 3000, len(seconds)).astype(np.int16)))
    write(docs / "tune.wav", wav((8000 * np.sin(2 * np.pi * pitches * seconds)).astype(np.int16)))
    assert app.index(docs)["skipped"] == {"no text": 3}
    assert app.keyword("tune")[0]["unread"] == "no text"


def test_speech_in_a_noisy_room_is_never_taken_for_a_song():
    speech = sound("battery").astype(np.float32)
    noisy = (speech + np.random.default_rng(0).normal(0, speech.std(), len(speech))).astype(np.int16)
    assert verdict_on(noisy[: len(noisy) // FRAME * FRAME], sure_share=0.1, follows_speech=False) == "speech"


def test_nothing_is_heard_twice_and_forget_erases_it(app, docs, home, heard):
    speech = sound(1, "garden", 1)
    first = write(docs / "a.flac", encoded(speech, "flac", "flac"))
    app.index(docs)
    assert heard
    heard.clear()
    first.rename(docs / "b.flac")
    shutil.copy(docs / "b.flac", docs / "copy.flac")
    write(docs / "tagged.flac", encoded(speech, "flac", "flac", title="Walk round"))
    app.index()
    app.index(docs, choice={"engine": "hare-small"})
    assert not heard
    [*hits] = app.keyword("roses")
    assert {*names(hits), *(os.path.basename(path) for hit in hits for path in hit.get("copies", ()))} == {
        "b.flac",
        "copy.flac",
        "tagged.flac",
    }
    assert traces(home / "transcripts", "roses")
    app.forget(docs)
    assert not traces(home, "roses")
    assert not stored(home, "roses")


def test_a_stopped_run_goes_on_from_its_last_stretch(app, fresh, docs, heard, monkeypatch):
    write(docs / "long.wav", wav(sound("garden", 125, "invoice", 125, "battery", 1)))
    job = Job()
    add = Draft.add

    def stopping(draft, stretch):
        add(draft, stretch)
        job.cancelled.set()

    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(Draft, "add", stopping)
        app.call("index", job, paths=[str(docs)])
    app.restart()
    assert app.status()["recordings_waiting"] == 1
    app.index()
    assert len(heard) > 1
    assert [start for start, _ in heard] == [0, *(end for _, end in heard[:-1])]
    assert [len(app.keyword(word)) for word in ("roses", "kitchen", "battery")] == [1, 1, 1]


def test_a_recording_that_has_grown_is_heard_from_its_last_stretch(app, docs, heard):
    path = write(docs / "a.wav", unfinished_wav(sound("garden", 130, "invoice", 1)))
    app.index(docs)
    last_start = heard[-1][0]
    heard.clear()
    append(path, sound("battery", 1).tobytes())
    app.index()
    assert heard[0][0] == last_start > 60
    assert "".join(app.api().text(path)).count("\n") == 3


def test_a_spoken_secret_is_masked_everywhere(app, docs, home):
    path = write(docs / "a.wav", wav(sound("password", 1)))
    app.index(docs)
    [hit] = app.keyword("password")
    assert not any(map(str.isdigit, hit["text"]))
    kept = [json.loads(line) for path in home.glob("transcripts/*") for line in path.read_text().splitlines()[1:]]
    assert [line[2] for entry in kept for line in entry["stretch"]["lines"]] == [hit["text"]]
    assert "7" in "".join(app.api().text(path, include_secrets=True))
    assert not any(map(str.isdigit, "".join(app.api().text(path))))


def test_music_is_heard_only_if_it_is_named(app, docs):
    song = write(docs / "a.mp3", encoded(sound("garden", 1), "mp3", "mp3", artist="Moss", album="Green", track="3"))
    assert app.index(docs)["skipped"] == {"music": 1}
    assert not app.keyword("roses")
    app.index(song)
    assert names(app.keyword("roses")) == ["a.mp3"]


@pytest.mark.parametrize(
    ("path", "tags", "minutes", "kind"),
    [
        ("/a/x.mp3", {"artist": "Moss", "genre": "Jazz"}, 4, "music"),
        ("/Music/Moss/03 - Green.flac", {}, 4, "music"),
        ("/a/x.flac", {"musicbrainz_trackid": "1"}, 40, "music"),
        ("/a/x.mp3", {"artist": "Ann", "album": "Show", "track": "9", "genre": "Podcast"}, 9, None),
        ("/a/x.mp3", {"artist": "Ann", "album": "Physics 1", "track": "9"}, 55, None),
        ("/Music/New Recording 4.m4a", {}, 2, None),
        ("/a/Harbour.2019.1080p.BluRay.x264.mkv", {}, 100, "film"),
        ("/a/Harbour S02E04.mkv", {}, 45, "film"),
        ("/a/Harbour (2019).mp4", {}, 100, "film"),
        ("/a/Wedding (2019).mp4", {}, 20, None),
        ("/a/GMT20260105-Recording_1920x1080.mp4", {}, 120, None),
    ],
)
def test_music_and_films_are_known_by_their_tags_and_names(path, tags, minutes, kind):
    assert kind_of(path, tags, 60 * minutes, has_video=path.endswith(("mkv", "mp4"))) == kind


def test_subtitles_stand_in_for_listening(app, docs, monkeypatch):
    write(docs / "inside.mkv", encoded(sound("garden", 8), "matroska", "flac", SUBTITLES, with_video=True))
    write(docs / "beside.mp4", encoded(sound("invoice", 8), "mp4", "aac", with_video=True))
    subtitles = write(docs / "beside.en.srt", SUBTITLES.replace("walrus", "heron"))
    assert app.index(docs)["skipped"] == {"subtitled": 1}
    [hit] = app.keyword("walrus")
    assert (hit["text"], hit["time"]) == ("The walrus has arrived.", 7)
    assert names(app.keyword("heron")) == ["beside.en.srt"]
    assert not app.keyword("roses kitchen")
    subtitles.unlink()
    app.index()
    assert names(app.keyword("kitchen")) == ["beside.mp4"]


def test_a_cut_or_damaged_file_gives_what_it_has_or_its_reason(app, docs):
    speech = sound("garden", 9, "invoice", 9)
    for name, data in {"cut.flac": encoded(speech, "flac", "flac"), "cut.m4a": encoded(speech, "ipod", "aac")}.items():
        write(docs / name, data[: len(data) * 4 // 10])
    write(docs / "empty.wav", b"")
    write(docs / "noise.ogg", np.random.default_rng(0).bytes(9000))
    write(docs / "list.mp3", f"ffconcat version 1.0\nfile '{docs}/cut.flac'\n\0")
    app.index(docs)
    assert names(app.keyword("roses")) == ["cut.flac"]
    assert "cut short" in str(app.status(docs / "cut.flac"))
    assert "lacks the index" in str(app.status(docs / "cut.m4a"))
    assert "empty" in str(app.status(docs / "empty.wav"))
    with pytest.raises(HsearchError, match="header can't be read"):
        list(app.api().text(docs / "noise.ogg"))


def test_a_recording_past_the_limit_is_refused_by_its_header(app, docs):
    data = bytearray(encoded(sound("garden"), "flac", "flac"))
    data[22:26] = (25 * 3600 * SAMPLE_RATE).to_bytes(4)  # This is the stream's count of samples.
    write(docs / "a.flac", bytes(data))
    assert app.index(docs)["skipped"] == {"too large": 1}
    assert "25 hours, over the limit of 24" in str(app.status(docs / "a.flac"))


def test_recordings_wait_while_the_setting_is_off(app, docs, home, models):
    write(docs / "a.wav", wav(sound("garden", 1)))
    deaf = App(home, models, Settings(fresh_seconds=0, close_reading=False, transcribe=False))
    assert deaf.index(docs)["skipped"] == {"not yet heard": 1}
    assert deaf.status()["recordings_waiting"] == 1
    app.index()
    assert names(app.keyword("roses")) == ["a.wav"]


def test_without_the_extra_recordings_are_counted_and_wait_for_it(app, docs, monkeypatch):
    write(docs / "a.wav", wav(sound("garden", 1)))
    with monkeypatch.context() as patch:
        patch.setattr(extras, "_OF_MEDIA", ("a_package_that_is_not_installed",))
        assert app.index(docs)["skipped"] == {"needs the media extra": 1}
        assert "hsearch[media]" in str(app.status(docs / "a.wav"))
    app.index()
    assert names(app.keyword("roses")) == ["a.wav"]
