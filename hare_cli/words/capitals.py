"""Tells a name from the small word that it spells, as in "ask Will" and "Will it rain".

A capital inside a sentence shows a name. It shows nothing at a sentence's start, in Title Case or in a word that is
all capitals, and there the neighbouring words decide. The lists here are of English grammar, and hold no names.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .stop_words import STOP_WORDS


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Grammar says where these verbs can stand, so they can be told from names even where a capital shows nothing.
# The last is what remains of "don't".
_MODALS = _set_of("can could may might must shall should will would don")
_FINITE_VERBS = _set_of("is was are were has had does did says said")
_PREPOSITIONS = _set_of("about after at before by during for from in into of on since to until with")
_CONJUNCTIONS = _set_of("and or")
_SUBJECTS = _set_of("i we he she they")
_AFTER_A_MODAL = _SUBJECTS | _set_of(
    """you it there this that these those the a an my our your his her its their any all
    anyone someone everyone anything something be do have not"""
)

# All that can lie between two words of one sentence. After any other character, a capital may only start a sentence.
_GAP = " \t\u00a0,&/@()[]*_"
_CAPITALISED = "|".join(sorted(word.capitalize() for word in (STOP_WORDS | _MODALS) - {"i"}))
# A short stop word in capitals, such as CAN, has a term of its own as an acronym.
_SHOUTED = "|".join(sorted(word.upper() for word in _MODALS if len(word) > 3 or word not in STOP_WORDS))
_CANDIDATE = re.compile(rf"(?=[A-Z])(?<![^\W_])(?<!\w['’])(?:{_CAPITALISED}|{_SHOUTED})(?![^\W_]|['’][tT]\b)")
_REACH = 80  # This many characters on each side of a word are looked at.
_END_OF_SENTENCE = re.compile(r"[.!?:\n]")
_WORD = re.compile(r"[^\W\d_]+")
_NEXT_WORD = re.compile(r"[*_]*[ \t\u00a0]+[*_\"“]*([^\W\d_]+)")
_REST_OF_A_QUESTION = re.compile(r"[^.!?\n]*\?")

# A text that doesn't match this has no such name. It is in the syntax of RE2, which is quick.
NAME_HINT = (
    rf"(?:{'|'.join(sorted(word.capitalize() for word in _MODALS))}|{_SHOUTED}"
    rf"|[\pL\pN][ \t\x{{a0}},&/@()\[\]*_]+(?:{_CAPITALISED}))(?:[^\pL\pN]|$)"
)


class Name(NamedTuple):
    """A small word that may be a name. A text is found by any of these, but a query asks only for a sure one."""

    text: str  # with one capital, however it was written
    start: int
    end: int
    is_sure: bool


class _Setting(NamedTuple):
    """The surroundings of a word in its sentence."""

    previous: str  # the word before, in lower case; empty if there is none
    following: str  # the word after, in lower case; empty if punctuation, a number or nothing follows
    is_first: bool
    is_in_a_title: bool
    is_in_a_question: bool
    length: int  # of the sentence, in words


def names_in(text: str) -> Iterator[Name]:
    """Yield the stop words and modal verbs of a text that are, or may be, names."""
    for match in _CANDIDATE.finditer(text):
        word = match[0]
        before = text[max(0, match.start() - _REACH) : match.start()]
        is_first = not before.rstrip(_GAP)[-1:].isalnum()
        is_modal = word.lower() in _MODALS
        if is_first and not is_modal:
            continue
        setting = _setting_of(before, text[match.end() : match.end() + _REACH], is_first)
        if not is_modal:
            yield Name(word, *match.span(), _is_surely_a_name(word, setting))
        elif _is_surely_no_verb(word, setting):
            yield Name(word.capitalize(), *match.span(), is_sure=True)
        elif not word.isupper() and not _is_likely_a_verb(setting):
            yield Name(word, *match.span(), is_sure=False)


def _setting_of(before: str, after: str, is_first: bool) -> _Setting:
    """Describe a word's surroundings from the text on each side of it."""
    earlier = [] if is_first else _WORD.findall(_END_OF_SENTENCE.split(before)[-1])
    later = _WORD.findall(_END_OF_SENTENCE.split(after)[0])
    following = _NEXT_WORD.match(after)
    # A title leaves its small words in lower case, except for the first.
    capitalised = [*earlier[:1], *(word for word in (*earlier, *later) if word not in STOP_WORDS)]
    return _Setting(
        previous=earlier[-1].lower() if earlier else "",
        following=following[1].lower() if following else "",
        is_first=is_first,
        is_in_a_title=all(word[0].isupper() for word in capitalised),
        is_in_a_question=bool(_REST_OF_A_QUESTION.match(after)),
        length=len(earlier) + 1 + len(later),
    )


def _is_surely_a_name(word: str, setting: _Setting) -> bool:
    """Say whether a stop word with a capital inside a sentence is a name, as in "tickets for The Who".

    It is not sure if it may only start a title or a message, as in "review of The Hobbit" or "got No such file".
    """
    if setting.is_in_a_title:
        return len(word) == 1 and not setting.following
    is_a_subject = setting.previous in ("did", "does") and word != "The"
    return len(word) == 1 or not setting.following or setting.following in _FINITE_VERBS or is_a_subject


def _is_surely_no_verb(word: str, setting: _Setting) -> bool:
    """Say whether a modal verb's spelling is a name here, by its capital or else by its neighbours."""
    if setting.previous in _MODALS | {"did", "does"}:  # A modal never follows these, as in "should Will be asked".
        return True
    if setting.previous in _SUBJECTS or setting.following == "be":
        return False
    if not (setting.is_first or setting.is_in_a_title or word.isupper()):
        return setting.following != "not"  # "Could not connect" is a message.
    if not setting.following or setting.previous in _PREPOSITIONS | _FINITE_VERBS:
        return True
    if setting.following in _AFTER_A_MODAL:
        return False
    is_a_full_name = setting.is_in_a_title and setting.length == 2 and not word.isupper()
    is_a_past_tense = setting.following.endswith("ed") and not setting.following.endswith("eed")
    if is_a_full_name or (is_a_past_tense and not setting.is_in_a_question):
        return True
    return setting.following in _FINITE_VERBS | _PREPOSITIONS | _CONJUNCTIONS


def _is_likely_a_verb(setting: _Setting) -> bool:
    """Say whether a modal verb's spelling has a subject beside it, or opens a question."""
    if setting.is_first and setting.is_in_a_question:
        return True
    return setting.previous in _SUBJECTS | {"you", "it"} or setting.following in _AFTER_A_MODAL
