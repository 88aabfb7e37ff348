"""Recordings that are still being written, in files and on pipes."""

import os
import threading
from contextlib import closing

import pytest
from sounds import encoded, sound, unfinished_wav
from support import App, append, names, traces, wait_for, write

from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.files.encoding import is_binary_stream
from hare_cli.files.identity import stamp_of
from hare_cli.files.opened import OpenFile
from hare_cli.files.spool import Spool
from hare_cli.system.settings import Settings
from hare_cli.text.recordings.hearing import probe
from hare_cli.text.recordings.lag import Lag
from hare_cli.text.recordings.messages import Decoded, Line, Stretch
from hare_cli.text.recordings.transcripts import Draft, Transcripts

EVERYTHING = {"queries": "anything", "threshold": -1}


@pytest.fixture
def app(home, models, tmp_path):
    append(tmp_path / "config.toml", 'whisper = "tiny"\n')
    return App(home, models, Settings(fresh_seconds=0, close_reading=False, whisper="tiny"))


def test_a_growing_file_alerts_once_for_each_new_sentence_which_is_then_searchable(app, cli, docs):
    path = write(docs / "meeting.wav", unfinished_wav(sound("action", 2)))
    watch = cli.start("tail", path, "--watch", "-q", '"action item"', "-q", '"kitchen"', "--json")
    watch.said("following")
    append(path, sound("garden", 1, "invoice", 1.5).tobytes())
    match = watch.next_json()
    assert (match["path"], "kitchen" in match["text"]) == (str(path), True)
    assert (match["time"], match["extracted"]) == (pytest.approx(9, abs=0.7), True)
    wait_for(lambda: names(cli.json("query", '"roses"', status=None)) == ["meeting.wav"])
    append(path, sound("action", 1.5).tobytes())
    assert "action item" in watch.next_json()["text"]
    watch.terminate()
    watch.ended()
    assert watch.lines.empty()
    assert cli.run("read", path).stdout.count("\n") == 4


def test_what_is_heard_after_a_recordings_last_write_is_read_too(app, docs):
    path = write(docs / "meeting.wav", unfinished_wav(sound(3)))
    app.index(write(docs / "note.txt", "A note.\n"))
    with app.current.changing_selection() as selection:
        selection.add(str(docs))
    wait_for(lambda: stamp_of(path).is_old_enough())
    transcripts = Transcripts(app.home.transcripts)
    with OpenFile(str(path)) as file, closing(Draft(transcripts, file, probe(file, True, lambda: None))) as draft:
        for second, word in enumerate(["walrus", "narwhal"]):
            draft.add(Stretch(16000 * second, 16000 * (second + 1), word, (Line(second, second + 1, word),)))
            app.read_text(path)
            assert names(app.keyword(word)) == ["meeting.wav"]


def test_a_watch_goes_on_with_the_recording_that_takes_the_name(app, docs):
    path = docs / "meeting.wav"
    with app.api().follow(write(path, b""), **EVERYTHING) as running:
        matches = iter(running)
        threading.Timer(1, append, [path, unfinished_wav(sound("garden", 1.5))]).start()
        assert "roses" in next(matches).text
        os.replace(write(docs / "next", unfinished_wav(sound("invoice", 1.5))), path)
        assert "kitchen" in next(matches).text
        running.finish()
        assert list(matches) == []


def test_a_compressed_recording_is_followed_and_its_last_words_are_not_lost(app, docs):
    data = encoded(sound("garden", 4, "invoice"), "mp3", "mp3")
    path = write(docs / "call.mp3", data[: len(data) // 2])
    with app.api().follow(path, from_start=True, **EVERYTHING) as running:
        matches = iter(running)
        assert "roses" in next(matches).text
        append(path, data[len(data) // 2 :])
        running.finish()
        assert ["kitchen" in match.text for match in matches] == [True]
    assert names(app.keyword("kitchen")) == ["call.mp3"]


def test_a_pipes_transcript_is_kept_and_its_sound_is_not(app, cli, home):
    speech = unfinished_wav(sound(1, "garden", 2, "action", 1, "password"))
    arguments = ("tail", "-", "--name", "standup", "--watch", "-q", '"action item"')
    assert cli.run(*arguments, input=speech, text=False, errors=None).stdout.count(b"action item") == 1
    [hit] = cli.json("query", "plumber", "--mode", "keyword")
    assert hit["time"] == pytest.approx(6, abs=0.7)
    assert (home / "streams/standup").stat().st_size < 400
    assert "7" not in cli.run("read", "standup").stdout
    subtitles = "".join(app.api().subtitles("standup"))
    assert (subtitles[:15], subtitles.count(" --> ")) == ("WEBVTT\n\n00:00:0", 3)
    cli.run("forget", "standup")
    assert not traces(home, "roses")


def test_a_filter_hears_a_pipe_and_keeps_nothing(app, home):
    [match] = app.filtered(encoded(sound("garden", 2, "invoice"), "ogg", "libopus"), '"kitchen"')
    assert match["time"] == pytest.approx(5, abs=0.7)
    assert not traces(home, "kitchen")


@pytest.mark.parametrize("parts", [["garden"], [1, "garden"]])
def test_bare_samples_on_a_pipe_are_refused_and_not_kept(cli, home, parts):
    samples = sound(*parts).tobytes()
    for arguments in (["--name", "raw"], ["-q", '"roses"']):
        result = cli.run("tail", "-", *arguments, status=2, input=samples, text=False, errors=None)
        assert b"the pipe's input is binary" in result.stderr
    assert not any(path.stat().st_size for path in home.glob("streams/*"))


@pytest.mark.parametrize(
    "text",
    [
        b"8=FIX.4.2\x019=65\x0135=A\x0149=SERVER\x01\n" * 40,
        bytes(range(32)) + b"A crash left those bytes in this log.\n" * 40,
        "".join(map(chr, range(0x4E00, 0x4F00))).encode("utf-16"),
    ],
)
def test_text_with_control_bytes_is_not_taken_for_binary(text):
    assert not is_binary_stream(text)


def test_lag_is_told_in_seconds_of_sound_and_so_is_its_end():
    told = []
    lag = Lag("a.wav", told.append)
    bytes_a_second = 2 * SAMPLE_RATE
    for heard, written in [(10, 12), (20, 80), (21, 81), (99, 100)]:
        lag.note(Decoded(heard * SAMPLE_RATE, heard * bytes_a_second), written * bytes_a_second)
    assert told == ["hearing a.wav is 60 s of sound behind; nothing is dropped", "hearing a.wav has caught up"]


def test_a_spool_never_holds_up_its_writer_and_drops_nothing(tmp_path):
    chunks = [bytes([number]) * 100_000 for number in range(250)]
    spool = Spool(iter(chunks), tmp_path)
    wait_for(lambda: spool.received == 25_000_000)
    assert spool._in_memory < 5_000_000
    assert b"".join(spool) == b"".join(chunks)
