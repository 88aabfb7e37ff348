"""The stage that ranks logs' events as a standing query would judge them.

A query in words is judged as a standing query is, if a log's record is among its best hits or it has a field. It then
looks at every kind of event in those logs and in the 20 newest, up to 4,000 kinds, and shows each good kind's latest
record. The judge downloads in the background the first time. Until then, and with `--no-rerank`, the same evidence is
weighed without it.

A log's record that is judged scores `best_passage`, the first score of the best log passage, plus 0.04 for each unit of
the judge's log odds, up to 10 either way. It is weak if a standing query wouldn't print it, unless it has all of the
query's words. One that only meets a query's `fields` scores 2.
"""

import heapq
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from hare_cli.files.rotation import first_name_of
from hare_cli.files.skip import Skip
from hare_cli.logs.templates import Template
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.tokens import squeezed
from hare_cli.queries.words import forms_of
from hare_cli.store.logs.gathering import Gatherer
from hare_cli.store.record import FileRecord

from ..candidate import Candidate, best_first
from ..points import Points
from ..stage import SearchStage
from .whole import candidate_of

_NEAR_THE_BEST = 0.12  # Logs are judged if one of their passages is within this much of the best score.
_MOST_WORDINGS = 4000  # Past so many in all, further logs are judged only by the records that were retrieved.
_MOST_OTHER_LOGS = 20  # Of the logs from which nothing was retrieved, the newest so many are gone through too.
_POINTS = 0.04  # for each unit of the log odds that a record answers
_SUREST = 10.0  # log odds, either way


class JudgeLogs(SearchStage):
    """Scores the logs' records again by the judge. Where it can, it looks at every kind of event in those logs.

    A passage's vector is the mean of its records', so retrieval alone can miss one rare record among many alike.
    """

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        context = self.context
        if not (context.judge_events and context.tokens) or context.lists_records or context.request.like:
            return candidates
        ranked = sorted(candidates, key=best_first)
        records = [candidate for candidate in ranked if candidate.logged]
        is_near = bool(records) and records[0].score >= ranked[0].score - _NEAR_THE_BEST
        # Retrieval may well have missed the few records that a narrow filter lets through.
        asks_of_logs = bool(context.logs.fields) or (context.logs.is_narrowed and len(records) == len(ranked))
        if not (is_near or asks_of_logs) or context.question.is_gibberish:
            return ranked
        literal = LiteralQuery(context.question.meaning, "hybrid")
        if not literal.needs_a_model:
            return ranked

        base = records[0].score if records else 0.0
        logs = self._logs_to_go_through(records, literal)
        docs = {log.doc for log in logs}
        retrieved = [record for record in records if record.record.doc not in docs]
        self._score(retrieved, base, literal)
        with suppress(OSError, Skip):
            copies_by_doc = {record.record.doc: record.copies for record in records}
            retrieved += self._best_events(logs, copies_by_doc, base, literal) if logs else []
        return [*(candidate for candidate in ranked if not candidate.logged), *retrieved]

    def _logs_to_go_through(self, records: Sequence[Candidate], literal: LiteralQuery) -> list[FileRecord]:
        """Choose the logs whose every kind of event is judged. There are none if the query asks for some value."""
        context = self.context
        question = context.question
        has_values = literal.has_values or question.is_exact or any(word.is_exact for word in question.words)
        if has_values or not all(word.isalpha() for word in question.left_out):
            return []
        files = [record.record for record in records if context.logs.holds(record.record)]
        others = [file for file in context.logs.logs if context.scope.allows(file.doc)]
        files += heapq.nlargest(_MOST_OTHER_LOGS, others, key=lambda file: file.stamp.mtime)
        room = _MOST_WORDINGS if context.embedder.reads_tokens_quickly else 0
        logs = []
        copies: set[int] = set()
        for file in {file.doc: file for file in files if file.doc not in context.hidden_files}.values():
            log = context.logs.index_of(file) if room and file.doc not in copies else None
            if log is not None and len(log.head.wordings) <= room:
                copies.update(copy.doc for copy in context.snapshot.files.copies_of(file))
                room -= len(log.head.wordings)
                logs.append(file)
        return logs

    def _score(self, records: Sequence[Candidate], base: float, literal: LiteralQuery) -> None:
        """Judge the records that were retrieved. One that has the query's phrase or code keeps its place above."""
        templates = [record.logged.template for record in records if record.logged]
        for record, odds in zip(records, self._odds_of(templates, literal), strict=True):
            if self.context.question.is_exact or record.features.get("exact"):
                record.points.add("judge", _POINTS * odds)
            else:
                record.points = _points(base, odds)
                record.is_weak = _is_weak(record, odds, literal)

    def _best_events(
        self,
        files: Sequence[FileRecord],
        copies_by_doc: dict[int, list[FileRecord]],
        base: float,
        literal: LiteralQuery,
    ) -> list[Candidate]:
        """Judge each kind of event in some logs, and return the latest record of each of the best kinds."""
        context = self.context
        request = context.request
        logs = [log for log in map(context.logs.index_of, files) if log is not None]
        asked = frozenset({*forms_of(context.question.words), *context.question.unwanted_terms})
        # Rotated files count as one log, unless each file is to have just one hit.
        gatherer = Gatherer(logs, context.job.check, asked, str if request.per_file == 1 else first_name_of)
        records = gatherer.gather_these([context.logs.numbers_of(file) for file in files], context.logs.choice.zone)
        leaves_out = context.text_filter.leaves_out
        counts = np.bincount(records.kind, minlength=len(records.templates))
        kinds = [kind for kind in np.flatnonzero(counts).tolist() if not leaves_out(records.templates[kind].text)]
        odds = dict(zip(kinds, self._odds_of([records.templates[kind] for kind in kinds], literal), strict=True))
        kinds.sort(key=lambda kind: -odds[kind])

        latest = records.latest_of_each_kind()
        by_log: dict[int, list[int]] = {}
        for kind in kinds:
            by_log.setdefault(int(records.log[latest[kind]]), []).append(kind)
        most = min(request.per_file, request.limit)
        examples = records.read([latest[kind] for of_a_log in by_log.values() for kind in of_a_log[:most]])
        candidates = []
        for log, of_a_log in by_log.items():
            for kind in of_a_log[:most]:
                place = latest[kind]
                if place in examples and not leaves_out(examples[place].text):
                    template, number = records.templates[kind], int(records.number[place])
                    points = _points(base, odds[kind])
                    candidate = candidate_of(examples[place], template, number, files[log], points, context)
                    candidate.is_weak = _is_weak(candidate, odds[kind], literal)
                    candidate.repeats = int(counts[kind]) - 1
                    candidate.copies = copies_by_doc.get(files[log].doc, [])
                    if kind == of_a_log[0]:
                        candidate.more = len([other for other in of_a_log[most:] if odds[other] >= 0])
                    candidates.append(candidate)
        return candidates

    def _odds_of(self, templates: Sequence[Template], literal: LiteralQuery) -> list[float]:
        assert self.context.judge_events
        odds = self.context.judge_events(literal, templates) if templates else []
        return [max(-_SUREST, min(_SUREST, value)) for value in odds]


def _points(base: float, odds: float) -> Points:
    return Points({"best_passage": 1.0, "judge": _POINTS}, {"best_passage": base, "judge": odds})


def _is_weak(record: Candidate, odds: float, literal: LiteralQuery) -> bool:
    """Say whether a record is probably no answer. Unlike an alert, one that has all of the query's words will do."""
    text = record.passage.text
    squeezed_text = squeezed(text)
    if not literal.allows(text, squeezed_text):
        return True
    return odds < 0 and not (len(literal.words) > 1 and literal.has_all_words(text, squeezed_text))
