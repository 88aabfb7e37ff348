"""Adds the pictures that show what a query describes. None of them takes the place of a document that answers.

SigLIP is asked only if the query wants a picture, if only pictures are searched, or if no text answers.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hare_cli.engines.protocol import PICTURES, Vectors
from hare_cli.engines.sight import description_vector, sight_folder
from hare_cli.engines.spec import EngineError
from hare_cli.files.identity import stamp_of
from hare_cli.queries.syntax import blanked, clauses_in
from hare_cli.queries.words import query_words
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import NAME, Key
from hare_cli.store.tasks import LOOK
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage
from hare_cli.words.analysis import terms_in
from hare_cli.words.stop_words import STOP_WORDS

from ..candidate import Candidate, best_first
from ..context import SearchContext
from ..filters import filter_conditions_in
from ..points import Points
from ..query import Found
from ..rank import SortByDate
from .wanted import may_describe_a_picture, starts_with_a_picture, subject_if_asked_for

# Under these cosines a picture is weak: with a description, and with another picture.
_SHOWS_IT = 0.07
_IS_ALIKE = 0.7
_MARGIN = 0.04  # So is one that is this far behind the best for a description.
# A query that names no picture may only share a word with one, so it needs more. SigLIP's own odds that a picture
# fits a text are even at the first of these cosines, and nine to one at the second.
_MAY_SHOW_IT = 0.11
_SURELY_SHOWS_IT = 0.129
_POINTS = 8.0  # for each unit of a description's cosine, so that a good picture scores about 1
_STEP = 0.01  # points between the last hit of one group and the first of the next
_MOST_LISTED = 2000  # files that the store is asked to keep to; for more, its answer is sifted


def with_pictures(found: Found, contexts: Sequence[SearchContext], example: Vectors | None) -> Found:
    """Add pictures to what text has found. `contexts` are the query's searches.

    `example` is the vector of a picture to find the like of.
    """
    if not any(_pictures_in(found.context.snapshot.files)):
        return found
    pictures: list[Candidate] = []
    subjects = []  # of the alternatives that want a picture
    has_an_answer = any(not candidate.is_weak for candidate in found.candidates)
    for typed, following in zip(contexts, [*contexts[1:], None], strict=True):
        # A search with preferences is followed by one for its topic alone, among the items that fit them.
        context = following if following and following.is_among_the_best else typed
        if typed.is_among_the_best or context.request.mode == "keyword" or context.question.is_exact:
            continue
        if example is not None:
            pictures += _nearest(example, _IS_ALIKE, 1.0, 1.0, context)
        elif not context.request.like:
            subject, is_wanted = _subject_of(typed, context, has_an_answer)
            if is_wanted:
                subjects.append(subject)
                pictures += _showing(subject, _SHOWS_IT, context)
            else:
                showing = _showing(subject, _SURELY_SHOWS_IT, context)
                pictures += [each for each in showing if each.points.first_score >= _POINTS * _MAY_SHOW_IT]
    if not pictures:
        return found
    return _arranged(found, pictures, subjects, is_by_example=example is not None)


def _subject_of(typed: SearchContext, context: SearchContext, has_an_answer: bool) -> tuple[str, bool]:
    """Return what to look for in pictures, which is "" if they aren't to be searched, and whether they are wanted."""
    files = context.snapshot.files
    words = _plain_words_of(context)
    asked_for = subject_if_asked_for(words)
    is_asked_for = asked_for is not None or subject_if_asked_for(_plain_words_of(typed)) is not None
    seen, unseen = _pictures_in(files)
    scope = context.scope.docs
    is_only_pictures = len(seen) + len(unseen) == files.count if scope is None else scope <= seen | unseen
    if is_asked_for or (is_only_pictures and context.is_ranked):
        if unseen and not any(map(context.scope.allows, seen)) and any(map(context.scope.allows, unseen)):
            context.job.say("to find pictures by what they show too, run: hsearch index FOLDER --pictures")
        waiting = [record for record in files.waiting_for(LOOK) if context.scope.allows(record.doc)]
        if waiting:
            context.job.say(f"{len(waiting):,} of the pictures still wait to be looked at, by `hsearch index`")
        return (words if asked_for is None else asked_for), True
    question = context.question
    if (
        has_an_answer
        or question.is_gibberish
        or question.is_only_codes
        or not may_describe_a_picture(typed.request.text)
    ):
        return "", False
    return words, False


def _plain_words_of(context: SearchContext) -> str:
    """Return a query without its filters and exclusions. Its words aren't respelled, as no file need have them."""
    words = blanked(context.request.text, filter_conditions_in(context.request, context.snapshot.files))
    return " ".join(blanked(words, clauses_in(words)).split())


@lru_cache(maxsize=1)
def _pictures_in(files: Catalogue) -> tuple[frozenset[int], frozenset[int]]:
    """Return the docs of the pictures that are to be found by what they show, and those of the other pictures."""
    pictures = [record for record in files.all() if record.is_a_picture]
    seen = frozenset(record.doc for record in pictures if record.identity.picture is not None)
    return seen, frozenset(record.doc for record in pictures) - seen


def _showing(subject: str, least: float, context: SearchContext) -> list[Candidate]:
    if not subject or not any(map(context.scope.allows, _pictures_in(context.snapshot.files)[0])):
        return []
    try:
        vector = description_vector(sight_folder(context.job.say), f"a photo of {subject}")
    except EngineError as error:
        context.job.say(f"{error}. Meanwhile, pictures are found by their names and text alone")
        return []
    return _nearest(vector, least, _MARGIN, _POINTS, context)


def _nearest(vector: Vectors, least: float, margin: float, weight: float, context: SearchContext) -> list[Candidate]:
    """Return the closest pictures in scope that are still as they were seen. Copies are folded into one."""
    snapshot = context.snapshot
    scope = context.scope.docs
    listed = scope if scope is not None and len(scope) <= _MOST_LISTED else None
    share = 1.0 if scope is None or listed is not None else len(scope) / snapshot.files.count
    wanted = int(3 * context.request.limit / share) + len(context.hidden_files)
    cosines = {
        row.key.doc: float(row.vectors[PICTURES][0].astype(np.float32) @ vector)
        for row in snapshot.nearest_pictures(vector, listed, wanted)
        if context.scope.allows(row.key.doc) and row.key.doc not in context.hidden_files
    }
    records = [record for record in map(snapshot.files.of, cosines) if record and stamp_of(record.path) == record.stamp]
    least = max([least, *(cosines[record.doc] - margin for record in records)])
    by_fingerprint: dict[int | None, Candidate] = {}
    for candidate in sorted(_candidates_of(records, context), key=lambda each: len(each.record.path)):
        kept = by_fingerprint.setdefault(candidate.record.identity.picture, candidate)
        if kept is not candidate:
            kept.copies.append(candidate.record)
        candidate.points = Points({"sight": weight}, {"sight": cosines[candidate.record.doc]})
        candidate.is_weak = cosines[candidate.record.doc] < least
        if context.preferences:
            candidate.points.add("remembered", context.preferences.points.get(candidate.document, 0.0))
            candidate.fits = candidate.document in context.preferences.fitting
    return list(by_fingerprint.values())


def _candidates_of(records: Sequence[FileRecord], context: SearchContext) -> list[Candidate]:
    """Show each picture by its first passage, which has any caption, or else by its name."""
    keys = {record.doc: Key(record.doc, 0 if record.passages else NAME) for record in records}
    rows = context.snapshot.rows(keys.values(), ["key", "text", "line", "place", "terms"])
    candidates = []
    for record in records:
        row = rows[keys[record.doc]]
        passage = row.passage if record.passages else Passage("", 1, 0, None)
        candidates.append(Candidate(record, row, passage, is_seen=True))
    return context.text_filter.sift(candidates, context.snapshot)


def _arranged(found: Found, pictures: list[Candidate], subjects: Sequence[str], is_by_example: bool) -> Found:
    """Put the hits in groups, whose scores are then made to fall in order.

    Wanted pictures come first, led by those whose own text has the subject, but the best document that answers keeps a
    place. Other pictures come only before the weak hits. A weak picture leads those only if pictures are surely what
    the query is about, since a weak document is often the right one.
    """
    context = found.context
    limit = context.request.limit
    are_wanted = is_by_example or bool(subjects)
    by_doc = {picture.record.doc: picture for picture in sorted(pictures, key=best_first, reverse=True)}
    captioned = [each for each in found.candidates if any(_has_in_its_text(subject, each) for subject in subjects)]
    for candidate in captioned:
        seen = by_doc.pop(candidate.record.doc, None)
        candidate.is_weak = False
        if seen:
            candidate.points.add("sight", seen.points.first_score)
    strong = sorted((picture for picture in by_doc.values() if not picture.is_weak), key=best_first)
    strong_docs = {picture.record.doc for picture in strong}
    others = [each for each in found.candidates if each not in captioned and each.record.doc not in strong_docs]
    shown_docs = {each.record.doc for each in others if not each.is_weak}
    faint = sorted(
        (each for each in by_doc.values() if each.is_weak and each.record.doc not in shown_docs), key=best_first
    )
    answering = [each for each in others if not each.is_weak]
    weak = [each for each in others if each.is_weak and each.record.doc not in by_doc]

    has_only_pictures = all(each.record.format.name == "picture" for each in weak)
    is_about_pictures = is_by_example or has_only_pictures or starts_with_a_picture(context.request.text)

    leading = [*sorted(captioned, key=best_first), *strong]
    room = limit - 1 if are_wanted and answering and limit > 1 else limit
    doubtful = [*faint, *weak] if is_about_pictures else [*weak[:1], *faint[:1], *weak[1:], *faint[1:]]
    hits = [*leading[:room], *answering, *doubtful][:limit]
    _make_scores_fall(hits)
    left_out = len([each for each in (*leading, *answering) if each not in hits])
    return found._replace(candidates=list(SortByDate(context).run(hits)), more=found.more + left_out)


def _has_in_its_text(subject: str, candidate: Candidate) -> bool:
    """Say whether a candidate is a picture whose caption, name or printed text has every word of the subject."""
    place = candidate.passage.place or Place()
    if (place.format or candidate.record.format.name) != "picture":
        return False
    words = [word for word in query_words(subject) if word.typed.lower() not in STOP_WORDS and not word.is_part]
    terms = set(terms_in(f"{candidate.passage.text}\n{candidate.member or candidate.record.name}"))
    return bool(words) and all(word.term in terms for word in words)


def _make_scores_fall(hits: Sequence[Candidate]) -> None:
    """Lift each hit that scores less than the next, since cosines of pictures and points of text have no one scale."""
    lift = 0.0
    for above, below in zip(reversed(hits[:-1]), reversed(hits[1:]), strict=True):
        if above.is_seen != below.is_seen:
            lift = 0.0
        if above.score + lift < below.score:
            lift = below.score - above.score + _STEP
        if lift:
            above.points.add("order", lift)
