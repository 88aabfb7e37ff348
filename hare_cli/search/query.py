"""Answers a query: understand it, retrieve, rank, check against the files, and prepare for showing."""

import filecmp
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

from hare_cli.engines.models import unreadable
from hare_cli.engines.runner import Embedder
from hare_cli.files.identity import stamp_of
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Answer, Request

from . import rerank
from .candidate import Candidate
from .check import MOST_MISSES, Checker
from .exact import TextFilter
from .features import WordFeatures, name_terms
from .highlight import CheckedCandidate, hits_of, mark
from .question import Example, understand
from .rank import Ranker, order
from .repeats import Repeats
from .retrieve import Retriever
from .scope import scope_of

DEPTH = 50
_MOST_COMPARED = 20 << 20  # bytes
_MOST_PASSED_OVER = 300


class Search:
    """One query. `meaning` is encoded in place of its text, and an `example` stands in for both."""

    def __init__(
        self,
        snapshot: Snapshot,
        embedder: Embedder,
        request: Request,
        job: Job,
        meaning: str | None = None,
        example: Example | None = None,
    ) -> None:
        self._snapshot, self._embedder, self._request, self._job = snapshot, embedder, request, job
        self._example = example or Example("", "", None, (), ())
        engine = embedder.engine if request.mode != "keyword" else None
        if example:
            question, vector = example.question(), example.vector
        else:
            question = understand(request.text, snapshot, engine.count_tokens if engine else None, request.typing)
            vector = embedder.runner.run(engine.encode_queries, [meaning or question.meaning])[0] if engine else None
        self._question, self._meaning = question, meaning or question.meaning
        by_keyword = request.mode != "semantic" or not engine
        self._scope, self._demands = scope_of(snapshot.files, request), TextFilter(question)
        unrelated = embedder.cosine_at(0) if engine else None
        self._retriever = Retriever(snapshot, self._scope, question, self._demands, vector, unrelated or 0, by_keyword)
        words = WordFeatures(question, snapshot) if by_keyword else None
        if not (can_read := embedder.can_read(self._meaning)) and engine:
            job.say(unreadable(request.text or "the example"))
        self._ranker = Ranker(words, unrelated, can_read, embedder.calibration.fitted_on)
        self._repeats = Repeats(question, snapshot, embedder, vector, request.per_file)
        self._checker = Checker(snapshot, self._demands, job)

    def candidates(self, depth: int = DEPTH, without: Collection[int] = ()) -> tuple[list[Candidate], bool]:
        """Best first; and whether there are no more."""
        candidates, is_all = self._retriever.retrieve(depth, without, self._repeats.contexts)
        return self._ranker.rank([own for own in candidates if own.key not in self._example.keys]), is_all

    def answer(self, hidden: Collection[int] = ()) -> Answer:
        """The files `hidden` give no hits."""
        request, question, files = self._request, self._question, self._snapshot.files
        closed, limit, per_file = (
            {*hidden, *self._example.docs, *(record.doc for record in files.retired())},
            request.limit,
            request.per_file,
        )
        if reranks := request.rerank:
            limit = max(rerank.CANDIDATES, limit)
            per_file *= -(-limit // request.limit)
        all_checked = self._collect(closed, limit, per_file)
        for checked in all_checked:
            checked.is_weak = not question.phrases and (
                question.is_gibberish or self._ranker.is_weak(checked.candidate)
            )
        if reranks:
            ranker = self._ranker if request.mode == "hybrid" else None
            rerank.rerank(self._snapshot, self._embedder, self._meaning, all_checked, ranker, self._job)
        all_checked = _best(all_checked, request.limit, request.per_file)
        for checked in all_checked:
            mark(checked, question, self._demands)
            checked.why = checked.why or self._ranker.explain(checked.candidate) if request.explain else None
        if request.sort == "date":
            all_checked.sort(key=lambda checked: (checked.is_weak, -checked.modified))
        return Answer(
            hits=hits_of(all_checked, self._snapshot, request.context, request.sort == "date"),
            behind=tuple(sorted(self._checker.behind)),
            waiting=files.waiting_passages,
            chunks=files.passages,
            weak=bool(all_checked) and all(checked.is_weak for checked in all_checked),
            corrections=tuple(question.corrections),
            left_out=tuple(question.left_out),
            unknown=self._scope.unknown,
        )

    def _collect(self, closed: set[int], limit: int, per_file: int) -> list[CheckedCandidate]:
        all_checked, copies, hidden = list[CheckedCandidate](), dict[int, list[FileRecord]](), set(closed)
        taken, passed_over = Counter[object](), Counter[int]()
        for checked in self._passages(closed, max(DEPTH, 2 * limit)):
            doc = checked.record.doc
            if doc not in copies:
                copies[doc] = self._copies_of(checked.record, hidden)
                closed.update(record.doc for record in copies[doc])
            if same := next((own for own in all_checked if _are_the_same_unread(own, checked)), None):
                same.copies.append(checked.record)
                continue
            if taken[share := _share_of(checked, self._request.per_file)] >= per_file:
                passed_over[doc] += 1  # The store can't leave out one member, so a long one ends its archive's turn.
                closed |= {doc} if passed_over[doc] >= _MOST_PASSED_OVER else set()
                continue
            if self._repeats.takes(checked):
                closed |= self._repeats.spent
                continue
            checked.copies = copies[doc]
            all_checked.append(checked)
            taken[share] += 1
            if len(all_checked) == limit:
                break
            if taken[share] == per_file and (self._request.per_file == 1 or not checked.record.tally.members):
                closed.add(doc)
        return all_checked

    def _passages(self, closed: set[int], depth: int) -> Iterator[CheckedCandidate]:
        """Best first, going deeper as needed. The caller adds to `closed` the files that have their fill."""
        checker, seen = self._checker, set[Key]()
        while True:
            self._job.check()
            candidates, is_all = self.candidates(depth, closed | checker.given_up)
            # Far down the fused list, a passage that neither list reached might deserve the place.
            candidates = [c for c in (candidates if is_all else candidates[:depth]) if c.key not in seen]
            yield from checker.check(candidates, closed, seen)
            if is_all:
                return
            depth = depth * 3 // 2 + MOST_MISSES * bool(checker.behind)  # Each round reads a changed file again.

    def _copies_of(self, record: FileRecord, hidden: set[int]) -> list[FileRecord]:
        """Those that the query may draw on, and that are as they were read."""
        others = self._snapshot.files.copies_of(record) if record.path not in self._checker.behind else []
        return [
            other
            for other in others
            if other.doc not in hidden and self._scope.allows(other.doc) and stamp_of(other.path) == other.stamp
            if not (self._question.left_out and self._demands.refuses_name(other.name, name_terms(other.name).whole))
        ]


def _are_the_same_unread(one: CheckedCandidate, other: CheckedCandidate) -> bool:
    """Files with no text have no digest, since hashing videos would take long. So two that both match are compared."""
    records = one.record, other.record
    if not (other.candidate.is_a_name and 0 < one.record.stamp.size == other.record.stamp.size <= _MOST_COMPARED):
        return False
    with suppress(OSError):
        is_at_hand = all(own.trusted and own.skipped and stamp_of(own.path) == own.stamp for own in records)
        return is_at_hand and filecmp.cmp(one.record.path, other.record.path, shallow=False)
    return False


def _share_of(checked: CheckedCandidate, per_file: int) -> object:
    """A message or a member has as many hits as a file, except where each file is to have just one."""
    return checked.candidate.document if per_file > 1 else checked.record.doc


def _best(all_checked: list[CheckedCandidate], limit: int, per_file: int) -> list[CheckedCandidate]:
    taken: Counter[object] = Counter()
    best = []
    for checked in sorted(all_checked, key=lambda checked: order(checked.candidate)):
        taken[share := _share_of(checked, per_file)] += 1
        if taken[share] <= per_file:
            best.append(checked)
    return best[:limit]
