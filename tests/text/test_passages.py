import base64
import io
import json
import random
import unicodedata

import pytest
from support import prose

from hare_cli.text import blocks
from hare_cli.text.cutter import Cutter
from hare_cli.text.formats import format_of
from hare_cli.text.generated import without_base64
from hare_cli.text.passages import PassageStream, Resume
from hare_cli.text.redrawing import LONGEST_DRAFT, last_drafts

STRUCTURE = [
    "\n",
    "\n\n",
    "\n# One\n",
    "\n## Two",
    "\n#tag",
    "\nTitle\n",
    "\n===\n",
    "\n---\n",
    "\n```\n",
    "\n    x = 1\n",
]
STRUCTURE += ["\ndef f(x):\n", "\nclass C:", "\n@mark(\n", '\n"""\n', "\n// why\n" * 3, "\n# why" * 400, "\n}\n"]
REDRAWS = ["\x1b[2K\r", "\b\b\b", "\r\x1b[K", "\x1b[12D", "\r"]


def awkward(seed):
    rng = random.Random(seed)
    kinds = [
        lambda: prose(rng.random(), rng.randint(1, 30)),
        lambda: prose(rng.random(), 30).replace("\n", " "),
        lambda: prose(rng.random(), 10).replace("\n", "\r\n"),
        lambda: unicodedata.normalize("NFD", "café naïve 한국어 " * rng.randint(1, 60)),
        lambda: base64.b64encode(rng.randbytes(rng.randint(9, 900))).decode(),
        lambda: "\n" + base64.encodebytes(rng.randbytes(rng.randint(9, 900))).decode(),
        lambda: "![](data:image/png;base64," + base64.b64encode(rng.randbytes(rng.randint(9, 900))).decode() + ")",
        lambda: "".join(prose(rng.random(), rng.randint(1, 40)).replace("\n", " ") + code for code in REDRAWS),
        lambda: "电池在四天内耗尽。" * rng.randint(1, 50),
        lambda: rng.choice("a \n🐘-") * rng.randint(1, 5000),
        lambda: "\n" + json.dumps({"say": prose(rng.random(), rng.randint(1, 40)), "n": 1}) + "\n",
        lambda: "".join(rng.choices(STRUCTURE, k=rng.randint(1, 12))),
        lambda: "".join(rng.choices(STRUCTURE, k=rng.randint(1, 12))),
        lambda: f"\n\n7\n00:0{rng.randrange(9)}:02,500 --> 00:09:04,000\n<i>{prose(rng.random(), 1)}</i>",
    ]
    front_matter = f"---\ntitle: Notes\nabout: {'long ' * rng.choice([1, 400, 2000])}\n---\n" * (seed % 3 > 0)
    return front_matter + "".join(rng.choice(kinds)() for _ in range(25))


def read(cutter, data, encoding="utf-8", kind="text", resume=Resume(), line_bytes=1 << 20):  # noqa: B008
    stream = PassageStream(cutter, resume)
    format = format_of(f"a.{kind}")._replace(line_bytes=line_bytes)
    found = blocks.read_blocks(io.BytesIO(data), blocks.Decoding(format, encoding), resume.mark, len(data))
    return [passage for block in found for passage in stream.feed(block)], stream.open_passages(), stream.resume


def passages_of(cutter, text):
    closed, still_open, _ = read(cutter, text.encode())
    return closed + still_open


@pytest.fixture(scope="module")
def cutter(engine):
    return Cutter(engine)


@pytest.mark.parametrize("seed", range(8))
def test_passages_fit_lose_nothing_and_know_their_lines(cutter, engine, seed):
    text = without_base64(last_drafts(blocks.normalise(awkward(seed))), False)[0]
    passages = passages_of(cutter, text)
    lines = text.split("\n")
    assert max(engine.count_tokens([passage.text for passage in passages])) <= 254
    assert max(len(passage.text.encode()) for passage in passages) <= 4096
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())
    for passage in passages:
        assert passage.text in "\n".join(lines[passage.line - 1 : passage.line + passage.text.count("\n")])


@pytest.mark.parametrize("kind", ["text", "log", "jsonl", "srt", "vtt", "md", "py"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("seed", range(2))
def test_arrival_does_not_matter(cutter, monkeypatch, seed, encoding, kind):
    data = awkward(seed).encode(encoding)
    rng = random.Random(seed)
    expected = read(cutter, data, encoding, kind, line_bytes=3000)[:2]
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 700)
    closed = []
    resume = Resume()
    size = 0
    while size < len(data):
        size += rng.choice([1, 1, 2, 3, 40, 900])
        more, still_open, resume = read(cutter, data[:size], encoding, kind, resume, 3000)
        closed += more
    assert (closed, still_open) == expected


@pytest.mark.parametrize(
    ("written", "drawn"),
    [
        ("a long draft\rdone", "done"),
        ("draft\x1b[2K\r      \x1b[2K\r final", " final"),
        ("draft\r\x1b[K", ""),
        ("draft\x1b[1Gfinal", "final"),
        ("kept\r", "kept"),
        ("kept\r\x1b[0m", "kept"),
        ("at 10%\b\b\b99%", "at 99%"),
        ("at \x1b[1m10%\x1b[0m\x1b[3D99%", "at \x1b[1m99%"),
        ("N\bNO\bO _\bx", "NO x"),
        ("\x1b[31m\x1b[Kcoloured\x1b[m\x1b[K by grep", "\x1b[31m\x1b[Kcoloured\x1b[m\x1b[K by grep"),
        ("x" * (LONGEST_DRAFT + 1) + "\rmore", "x" * (LONGEST_DRAFT + 1) + "\rmore"),
    ],
    ids=range(11),
)
def test_a_line_is_what_was_drawn_last(written, drawn):
    assert last_drafts(f"before\n{written}\nafter") == f"before\n{drawn}\nafter"


def test_a_draft_that_fills_several_passages_closes_none(cutter):
    draft = "7 + 8 = 9. " * (LONGEST_DRAFT // 11)
    closed, still_open, resume = read(cutter, f"start\n{draft}".encode())
    assert not closed and len(still_open) > 2
    closed, still_open, _ = read(cutter, f"start\n{draft}\rend\n".encode(), resume=resume)
    assert [passage.text for passage in closed + still_open] == ["start\nend"]


def test_the_start_of_a_very_long_line_is_closed_before_the_line_ends(cutter):
    closed, still_open, _ = read(cutter, prose(0, 300).replace("\n", " ").encode())
    assert len(closed) > 10 > len(still_open)


def test_passages_end_at_sentences(cutter):
    passages = passages_of(cutter, prose(0, 300).replace("\n", " "))
    assert len(passages) > 10
    assert all(passage.text.endswith(".") for passage in passages[:-1])


@pytest.mark.parametrize("seed", range(10))
def test_ends_fall_back_into_step_after_an_edit(cutter, seed):
    text = prose(seed, 1500).replace("\n\n", "\n")
    before = {passage.text for passage in passages_of(cutter, text)}
    after = {passage.text for passage in passages_of(cutter, prose(99, seed + 1) + text)}
    assert len(after - before) <= 12 < len(before) / 5
