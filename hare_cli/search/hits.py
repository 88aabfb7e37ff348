"""A hit, and what is needed to show it: its marked words, best line and surroundings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from hare_cli.files.chunks import Chunk
from hare_cli.files.kinds import UNITS, extension, kind_of
from hare_cli.files.skip import Skip
from hare_cli.files.source import read_lines
from hare_cli.index.terms import CJK_RUN, PART, TERMINAL_CODES, WORD
from hare_cli.job import Message

from .retrieve import Candidate


@dataclass
class Hit:
    path: str
    chunk: Chunk
    candidate: Candidate
    marks: list[tuple[int, int]] = field(default_factory=list)  # the query's words in the text
    matched: set[str] = field(default_factory=set)  # which of them
    focus: int | None = None  # where in the text the best line is
    context: dict[int, str] = field(default_factory=dict)

    @property
    def end_line(self) -> int:
        return self.chunk.line + self.chunk.text.count("\n")

    def to_json(self) -> Message:
        text, place, focus = self.chunk.text, self.chunk.place or {}, self.focus or 0
        row = text.count("\n", 0, focus)
        hit: Message = {
            "path": self.path,
            "start_line": self.chunk.line,
            "end_line": self.end_line,
            "score": round(self.candidate.score, 6),
            "text": text,
            "line": self.chunk.line + row,
            "focus": focus,
            "marks": self.marks,
        }
        if kind_of(self.path) == "document":
            hit["extracted"] = True
        if "page" in place:
            hit |= {"page": place["page"], "unit": UNITS.get(extension(self.path), "page")}
            hit |= {"sheet": place["sheet"]} if place["sheet"] else {}
        if times := place.get("times"):
            hit["time"] = next(time for time in (*times[row:], *reversed(times)) if time is not None)
        if self.context:
            hit["before"] = [line for n, line in self.context.items() if n < self.chunk.line]
            hit["after"] = [line for n, line in self.context.items() if n > self.end_line]
        return hit


def mark_words(
    hits: Sequence[Hit], terms: Sequence[str], stems_of: Callable[[Sequence[str]], dict[str, str]]
) -> set[str]:
    """Mark what keyword search would match, and focus each hit on the line with most of it.

    Returns the stems that a hit could have matched.
    """
    starts = {_initial(term) for term in terms}  # spares stemming most words
    found = [[word for word in _words(hit.chunk.text) if _initial(word[0]) in starts] for hit in hits]
    stems = stems_of(list({*terms, *(word for words in found for word, _, _ in words)}))
    wanted = {stems.get(term, term) for term in terms}
    literal = [term for term in terms if CJK_RUN.fullmatch(term)]
    for hit, words in zip(hits, found, strict=True):
        text = hit.chunk.text
        spans = [(start, end, stems[word]) for word, start, end in words if stems.get(word) in wanted]
        spans += [(*match.span(), term) for term in literal for match in re.finditer(term, text)]
        by_line: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for start, end, stem in sorted(spans):
            by_line[text.count("\n", 0, start)].append((start, stem))
            if hit.marks and start <= hit.marks[-1][1]:
                start, end = hit.marks[-1][0], max(end, hit.marks.pop()[1])
            hit.marks.append((start, end))
            hit.matched.add(stem)
        if hit.focus is None and by_line:
            # Longer words are rarer, and so say more.
            hit.focus = max(by_line.values(), key=lambda line: sum(map(len, {stem for _, stem in line})))[0][0]
    return wanted


def _words(text: str) -> Iterator[tuple[str, int, int]]:
    text = TERMINAL_CODES.sub(lambda code: " " * len(code[0]), text)
    for word in WORD.finditer(text):
        yield word[0], *word.span()
        if not word[0][1:].islower() and word[0].isascii():
            for part in PART.finditer(text, *word.span()):
                yield part[0], *part.span()
    for number in re.finditer(r"(?<![\d.])\d+(?:\.\d+)+", text):
        for part in re.finditer(r"\.\d+", number[0]):
            yield number[0][: part.end()].replace(".", "x"), number.start(), number.start() + part.end()
    for name in re.finditer(r"(?<!\w)_*+[^\W_]++(?:_++[^\W_]++)+", text):
        yield name[0].replace("_", ""), *name.span()
    for commit in re.finditer(r"\b[0-9a-f]{8,}\b", text):
        yield commit[0][:7], *commit.span()


def _initial(word: str) -> str:
    return unicodedata.normalize("NFKD", word[0].lower())[0]


def add_context(hits: Sequence[Hit], lines: int, named: Container[str]) -> None:
    for path in {hit.path for hit in hits}:
        spans = [(hit, range(hit.chunk.line - lines, hit.end_line + lines + 1)) for hit in hits if hit.path == path]
        with suppress(OSError, Skip):
            found = read_lines(path, [span for _, span in spans], path in named)
            for hit, span in spans:
                hit.context = {number: line for number, line in found.items() if number in span}
