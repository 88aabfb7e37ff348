"""The phrases from which a wallet's keys are made."""

import re
from collections.abc import Iterator
from functools import cache

from mnemonic import Mnemonic

from hare_cli.types import Span

from .labels import SEED
from .prose import FUNCTION_WORDS
from .values import MASK, Followed, State

_SHORTEST = 12  # words
_OTHER_LINES = 8  # of explanation, or blank, between a heading and its words

HINT = rf"(?i:{SEED})"
# Twelve words in a row, of which none is too short, too long, "the" or "and". The list has no such words.
_LISTABLE = (
    "(?:[B-SU-Zb-su-z][A-Za-z]{2,7}|[Tt][a-gi-zA-GI-Z][A-Za-z]{1,6}|[Tt][Hh][A-Za-z]{2,6}"
    "|[Aa][a-mo-zA-MO-Z][A-Za-z]{1,6}|[Aa][Nn][a-ce-zA-CE-Z][A-Za-z]{0,5})"
)
PHRASE_HINT = rf"(?:^|[^A-Za-z])(?:{_LISTABLE}[ \t,\d.)]+){{11}}[A-Za-z]{{3}}"
_LABEL = re.compile(HINT)
_WORD = re.compile(r"[^\W\d_]++")
_ONLY_LETTERS = bytes(byte if bytes([byte]).islower() else ord(" ") for byte in range(256))
_BETWEEN = re.compile(r"""(?:[\s,;|"'`*>-]|\d[.):]?){0,20}+""")
_AFTER_LABEL = re.compile(
    rf"""(?i)(?:{SEED})(?: [^\s:]{{1,20}}){{0,4}}?(?: is:?| are:?|["'*]{{0,2}} ?[:：=])[\s"'*`]{{0,9}}+"""
)
_RUN = re.compile(r"(?:[^\W\d_]{3,12}+,? ){11,23}[^\W\d_]{3,12}+")
_LISTED = re.compile(r"""(?:[\s,;|"'`*•>\d.):#\[\]-]++|[^\W\d_]++)*+""")


def find_phrases(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each run of twelve or more words from BIP 39's list of seed words.

    Such a run is the secret from which a cryptocurrency wallet is recovered.
    """
    if not _has_enough_in_a_row(line):
        return
    run: list[re.Match[str]] = []
    for word in _WORD.finditer(line):
        is_listed = word[0].lower() in _seed_words()
        if run and not (is_listed and _BETWEEN.fullmatch(line, run[-1].end(), word.start())):
            yield from _span_if_a_phrase(run)
            run = []
        if is_listed:
            run.append(word)
    yield from _span_if_a_phrase(run)


def _has_enough_in_a_row(line: str) -> bool:
    """Say whether the line has enough seed words in a row for a phrase.

    This rules out most prose without a step of Python for each word: each word becomes one byte, which is 1 if it is a
    seed word.
    """
    words = line.lower().encode(errors="replace").translate(_ONLY_LETTERS).decode().split()
    are_listed = bytes(map(_seed_words().__contains__, words))
    return b"\x01" * _SHORTEST in are_listed


def _span_if_a_phrase(run: list[re.Match[str]]) -> Iterator[Span]:
    """Yield the span of a run of seed words, if it is long and varied enough to be a wallet's phrase."""
    # A sentence can be made of the list's words too, but it repeats some, and many only hold it together.
    content_words = {word[0].lower() for word in run[:_SHORTEST]} - FUNCTION_WORDS
    if len(run) >= _SHORTEST and len(content_words) >= 9:
        first = 1 if run[0][0].lower() in ("phrase", "seed") and len(run) % 3 == 1 else 0  # That word is the label's.
        yield run[first].start(), run[-1].end()


def start_of_last_run(text: str) -> int:
    """Return the offset of the run of seed words that ends an unfinished line, which could grow into a phrase.

    A word at the very end may be cut short, so it always counts. With no such run, return the text's length.
    """
    start = len(text)
    for word in reversed(list(_WORD.finditer(text))):
        if word.end() < len(text) and word[0].lower() not in _seed_words():
            break
        start = word.start()
    return start


def find_after_label(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of the words after a label such as "Seed phrase:".

    They are either a whole phrase in any language, or the first English seed words of one that goes on in the next
    line.
    """
    for label in _AFTER_LABEL.finditer(line):
        run = _RUN.match(line, label.end())
        if run and _may_be_seed_words(run[0].replace(",", "").split()):
            yield run.span()
        elif len(line) < label.end() + 200:
            words = _words_of_plain_list(line, label.end())
            if len(words) >= 3 and all(word[0].lower() in _seed_words() for word in words):
                yield words[0].start(), words[-1].end()


def opens(line: str) -> State | None:
    """Return the state that expects seed words below this line, which mentions a seed phrase.

    Return None if the line only uses the word "mnemonic" in a sentence.
    A seed phrase is the list of secret words that recovers a wallet. The state says for how many lines to look.
    """
    labels = {label.lower() for label in _LABEL.findall(line)}
    if labels == {"mnemonic"} and not re.search(r"(?i)mnemonic[\"'* ]*(?::|\Z)", line):
        return None
    return State("expected", _OTHER_LINES)


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the span of a line that holds only seed words and perhaps their numbers, and the state for the next line.

    An earlier line mentioned a wallet's seed phrase, which is its list of secret recovery words. `state.stage` is
    "expected" until the first of them is found. `state.left` is how many more lines without any may pass. The state
    returned is None when none is left, or if the line has been masked already.
    """
    words = _words_of_plain_list(line, 0) if len(line) <= 300 else []
    texts = [word[0] for word in words]
    if MASK in line[:300] and set(texts) == {"masked"}:
        return [], None
    is_numbered = bool(re.match(r"\W*\d", line[:20])) and len(re.findall(r"\d+", line[:300])) == len(words)
    is_a_caption = not is_numbered and state.stage == "expected" and len(words) < 3 and not "".join(texts).islower()
    is_known = all(text.lower() in _seed_words() for text in texts)
    # BIP 39 has lists in other languages too, which are known here only by how their words are laid out.
    is_from_another_list = (is_numbered or len(words) >= 6) and _may_be_seed_words(texts)
    if words and not is_a_caption and (is_known or is_from_another_list):
        return [(words[0].start(), words[-1].end())], State("listed", 2)
    return [], State(state.stage, state.left - 1) if state.left else None


def _words_of_plain_list(line: str, start: int) -> list[re.Match[str]]:
    """Return the words from `start` on if only numbers, bullets and separators stand among them, or else no words."""
    return list(_WORD.finditer(line, start)) if _LISTED.fullmatch(line, start) else []


def _may_be_seed_words(words: list[str]) -> bool:
    """Say whether each word is on the English seed list, or could be from another list or be misspelt."""
    unknown = [word for word in words if word.lower() not in _seed_words()]
    return all(
        word.islower() and len(word) >= 3 and word not in FUNCTION_WORDS and word != "masked" for word in unknown
    )


@cache
def _seed_words() -> frozenset[str]:
    """Return the 2,048 English words of BIP 39, the standard for wallets' seed phrases."""
    return frozenset(Mnemonic("english").wordlist)
