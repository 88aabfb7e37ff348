"""The stages that lift what fits a query's preferences."""

from collections.abc import Iterable
from copy import copy

from hare_cli.queries.words import forms_of
from hare_cli.store.items import IndexedItem
from hare_cli.text.names import spoken
from hare_cli.words.analysis import terms_in

from ..candidate import Candidate, best_first
from ..stage import SearchStage
from ..stale import DropStale

_LEAD = 0.01  # of an attachment over its message, where they fit equally well
_MOST_LIFTED = 5  # messages whose attachments are lifted


class Prefer(SearchStage):
    """Adds to each candidate the points of its item, and puts the best first."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        context = self.context
        preferences = context.preferences
        if not preferences:
            return candidates
        candidates = list(candidates)
        for candidate in candidates:
            is_a_chat = candidate.passage.is_in_a_chat
            # Only the search among the best items keeps to the records of a log, or the messages of a chat, that fit.
            if context.is_among_the_best or not (is_a_chat or context.logs.holds(candidate.record)):
                points = preferences.in_chats.get(candidate.key, preferences.points.get(candidate.document, 0.0))
                candidate.points.add("remembered", points)
            candidate.fits = candidate.document in preferences.fitting and (context.is_among_the_best or not is_a_chat)
            if context.lists_items and not preferences.are_all_met:
                candidate.is_weak = True
        return sorted(candidates, key=best_first)


class LiftAttachments(SearchStage):
    """Puts an attachment above its message if its kind or its name is asked for, though the message has the topic."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        context = self.context
        question = context.question
        if not context.is_among_the_best or context.lists_items or question.is_exact or question.left_out:
            return candidates
        ranked = sorted(candidates, key=best_first)
        for message in ranked[:_MOST_LIFTED]:
            wanted = self._wanted_attachment_of(message)
            if wanted:
                self._lift(wanted, message, ranked)
        return ranked

    def _wanted_attachment_of(self, message: Candidate) -> IndexedItem | None:
        """Return the attachment that fits the preferences best, if it fits them better than its message does.

        One that fits just as well will do, if its name has a word of the topic.
        """
        preferences = self.context.preferences
        place = message.passage.place
        if not preferences or not place or not place.mail:
            return None
        inside = f"{message.member}/" if message.member else ""
        attached = [
            item
            for item in preferences.best
            if item.record.doc == message.record.doc and item.is_attached and (item.member or "").startswith(inside)
        ]
        asked = forms_of(self.context.question.words)

        def fit_of(item: IndexedItem) -> tuple[float, bool]:
            return preferences.points_of(item), not asked.isdisjoint(terms_in(spoken(item.name)))

        best = max(attached, key=fit_of, default=None)
        return best if best and fit_of(best) > (preferences.points.get(message.document, 0.0), False) else None

    def _lift(self, attachment: IndexedItem, message: Candidate, ranked: list[Candidate]) -> None:
        """Give the attachment's best candidate its message's score for the topic. If it has none, add one."""
        context = self.context
        assert context.preferences
        lifted = next((each for each in ranked if each.document == (attachment.record.doc, attachment.member)), None)
        if lifted is None:
            rows = context.snapshot.rows([attachment.first_key]).values()
            fresh = DropStale(context).run(Candidate(attachment.record, row, row.passage, is_weak=True) for row in rows)
            lifted = next(iter(fresh), None)
            if lifted is None:
                return
            lifted.fits = lifted.document in context.preferences.fitting
            ranked.append(lifted)
        points = copy(message.points)
        for_the_message = context.preferences.points.get(message.document, 0.0)
        points.add("attached", context.preferences.points_of(attachment) - for_the_message + _LEAD)
        if points.total > lifted.score:
            lifted.points = points
            lifted.is_weak = lifted.is_weak and message.is_weak
