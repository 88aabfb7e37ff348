"""The stage that answers a query of nothing but conditions on fields, such as status>=500."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from hare_cli.files.skip import Skip
from hare_cli.store.logs.index import LogIndex
from hare_cli.store.record import FileRecord

from ..candidate import Candidate
from ..points import Points
from ..stage import SearchStage
from .whole import candidate_of

_POINTS = 2.0  # A record that meets the conditions comes before any text that only has them word for word.


class ListRecords(SearchStage):
    """Adds each log's newest records that meet the conditions. They score alike, so the newest come first."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        context = self.context
        if not context.lists_records:
            return candidates
        candidates = list(candidates)
        for file in context.logs.logs:
            log = None if file.doc in context.hidden_files else context.logs.index_of(file)
            with suppress(OSError, Skip):
                if log is not None:
                    candidates += self._newest_in(file, log)
        return candidates

    def _newest_in(self, file: FileRecord, log: LogIndex) -> list[Candidate]:
        context = self.context
        choice = context.logs.choice
        most = min(context.request.per_file, context.request.limit)
        passing = choice.newest_in(log, context.job.check)
        wanted = ((number, record) for number, record in passing if not context.text_filter.leaves_out(record.text))
        found = list(islice(wanted, most + 1))
        candidates = []
        for number, record in found[:most]:
            wording = log.head.wordings[log.entries["wording"][number]]
            points = Points({"fields": _POINTS}, {"fields": 1.0})
            candidates.append(candidate_of(record, wording.template, number, file, points, context))
        if len(found) > most:
            surely = 0 if context.question.left_out else int(choice.without_reading(log)[0].sum())
            candidates[0].more = max(1, surely - most)
        return candidates
