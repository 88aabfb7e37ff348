"""The stage that reads the best candidates token by token.

The index's own engine reads those that might be the answer. If they are in English, a larger model, the close reader,
then reads an excerpt of each of the few that still might.

Each of the query's tokens takes its best cosine with any token of the text, which is read under its file's name and its
last heading. The *match* is the mean of those cosines, in which the worse half count three times, since an answer has
all parts of its question. The engine's match gives the features `tokens`, `near_tokens` for the best 32 tokens in a
row, and `file_tokens` for the best in its file. The close reader's gives `close_tokens` and `file_close_tokens`.

The score is then a weighted sum of these features and the first score. A passage that wasn't read gets the points of
the worst that was. The last model's match also decides whether a hit is weak, and which sentence is shown.

- The close reader knows only English. For another language, and until it is downloaded, the first step stands alone.
- `hare`, `hrm` and `transformer` are too slow on a CPU for the first step. There the close reader reads the best four
  passages whole.
- Reading is skipped where it seldom changes the answer: for a phrase, an example, gibberish or a query of over 40
  tokens, and when the first candidate has the query's code, name or definition, has all its words together or in its
  headings, is a log's record, or leads by 0.25 and is far from weak.
- If the first candidate is from a conversation, its tokens only pick the sentence to show. Ranking by them lost one to
  three points on meeting transcripts.
- `--rerank` never skips, and takes the first step with any engine. `--no-rerank` turns it all off.
"""

from collections.abc import Iterable, Sequence

from hare_cli.logs.speech import is_dialogue
from hare_cli.text.language import is_mostly_english

from .alignment import Alignment, TitledText, titled_text_of
from .candidate import Candidate, best_first
from .context import SearchContext
from .meaning import add_best_in_file
from .stage import SearchStage
from .weights import FittedWeights

# A candidate is read only if its score is within this much of the best, since one further behind seldom overtakes it.
_OWN_MARGIN = 0.27
_CLOSE_MARGIN = 0.12
_MOST_EXCERPTS = 10
_MOST_WHOLE_PASSAGES = 4  # for the close reader, where the index's engine is too slow to choose excerpts
_CLEAR_LEAD = 0.25  # A candidate whose score is this far ahead of the next is the answer, unless it may be weak.
_CLEARLY_NOT_WEAK = 0.35  # With this much of `first_verdict`, a close reading would hardly call it weak.
# A first candidate with this much of one of these features is the answer too. It has the query's code, is named or
# defined by the query, or has all of the query's words in a heading or side by side.
_SETTLING_FEATURES = {"exact": 0.8, "name": 0.8, "definition": 0.8, "heading": 0.9, "together": 0.9}
_OWN_FEATURES = ("tokens", "near_tokens", "file_tokens")
_CLOSE_FEATURES = ("close_tokens", "file_close_tokens")


class ReadClosely(SearchStage):
    """Scores the best candidates again by their tokens, and gives each the alignment that shows where it answers."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._worst: dict[str, float] = {}  # the lowest value of each feature that a reading has given

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Return the candidates with new scores, or as they are if reading them would not change the answer."""
        context = self.context
        if not context.may_read_closely:
            return candidates
        ranked = sorted(candidates, key=best_first)
        if not ranked or (is_settled(ranked) and not context.request.rerank):
            return ranked

        contenders = _within(_OWN_MARGIN, ranked[: context.reranked])
        if _leads_with_a_transcript(ranked) and not context.request.rerank:
            if context.reads_with_own_engine:
                self._align(contenders[: context.request.limit])  # This only finds the sentences to show.
            return ranked
        if context.reads_with_own_engine:
            alignments = self._read_with_own_engine(contenders)
            self._score(ranked, context.weights.own_reading, contenders, _OWN_FEATURES)
            finalists = _within(_CLOSE_MARGIN, sorted(contenders, key=best_first))[:_MOST_EXCERPTS]
            excerpts = [alignments[candidate].best_excerpt() for candidate in finalists]
        else:
            for candidate in ranked:  # The stored windows are the nearest thing to its tokens.
                candidate.features |= dict.fromkeys(_OWN_FEATURES, candidate.features["window_tokens"])
            finalists = contenders[:_MOST_WHOLE_PASSAGES]
            excerpts = [titled_text_of(candidate) for candidate in finalists]
        if self._read_with_close_reader(finalists, excerpts):
            self._score(ranked, context.weights.close_reading, finalists, _CLOSE_FEATURES)
        return sorted(ranked, key=best_first)

    def _read_with_own_engine(self, candidates: Sequence[Candidate]) -> dict[Candidate, Alignment]:
        """Give the candidates the features that come from the tokens of the index's engine."""
        alignments = self._align(candidates)
        for candidate in candidates:
            alignment = alignments[candidate]
            candidate.features["tokens"] = self.context.token_level(alignment.match)
            candidate.features["near_tokens"] = self.context.token_level(alignment.near_match)
        add_best_in_file(candidates, "tokens")
        return alignments

    def _align(self, candidates: Sequence[Candidate]) -> dict[Candidate, Alignment]:
        """Match the query's tokens with each candidate's, by the index's engine. That shows where each answers."""
        context = self.context
        assert context.tokens
        texts = [titled_text_of(candidate) for candidate in candidates]
        tokens = context.embedder.tokens_of(context.embedder.engine, [text.whole for text in texts], context.job.check)
        alignments = {}
        for candidate, text, its_tokens in zip(candidates, texts, tokens, strict=True):
            alignment = Alignment(text, its_tokens, context.tokens.vectors)
            candidate.find_sentence = alignment.best_sentence
            alignments[candidate] = alignment
        return alignments

    def _read_with_close_reader(self, candidates: Sequence[Candidate], texts: Sequence[TitledText]) -> bool:
        """Give the candidates the features that come from the close reader's tokens, and say whether it read them.

        It doesn't if the query and the best passage aren't in English, or while it isn't downloaded.
        """
        context = self.context
        meaning = context.question.meaning
        if not is_mostly_english(f"{meaning}\n{texts[0].text}"):
            return False
        reader = context.embedder.close_reader(must_wait=bool(context.request.rerank))
        if reader is None:
            return False
        query, *tokens = context.embedder.tokens_of(
            reader, [meaning, *(text.whole for text in texts)], context.job.check
        )
        if not query.starts:
            return False
        for candidate, text, its_tokens in zip(candidates, texts, tokens, strict=True):
            alignment = Alignment(text, its_tokens, query.vectors)
            candidate.features["close_tokens"] = alignment.match
            candidate.find_sentence = candidate.find_sentence or alignment.best_sentence
        add_best_in_file(candidates, "close_tokens")
        return True

    def _score(
        self, ranked: Sequence[Candidate], weights: FittedWeights | None, read: Sequence[Candidate], new: Sequence[str]
    ) -> None:
        """Score all the candidates again, now that some have been `read` and have the `new` features.

        The others get the worst of those values, so that they stay behind and keep their order.
        """
        assert weights
        self._worst |= {name: min(candidate.features[name] for candidate in read) for name in new}
        for candidate in ranked:
            candidate.points.weigh_again(weights.ranking, self._worst | candidate.features)


def _within(margin: float, ranked: Sequence[Candidate]) -> list[Candidate]:
    return [candidate for candidate in ranked if candidate.score >= ranked[0].score - margin]


def _leads_with_a_transcript(ranked: Sequence[Candidate]) -> bool:
    """Say whether the best candidate is from a conversation, where reading by tokens ranks worse than the first score.

    Talk spreads a subject over many turns. The first score knows the passages around, and the tokens don't.
    """
    of_its_file = [candidate for candidate in ranked if candidate.document == ranked[0].document]
    return any(is_dialogue(candidate.passage.text) for candidate in of_its_file)


def is_settled(ranked: Sequence[Candidate]) -> bool:
    """Say whether the first ranking can stand: its best candidate is a clear winner, or a log's record."""
    first = ranked[0]
    if first.logged or first.features.get("lacks_code"):
        return True
    if any(first.features.get(feature, 0) >= least for feature, least in _SETTLING_FEATURES.items()):
        return True
    has_a_clear_lead = len(ranked) > 1 and first.score - ranked[1].score >= _CLEAR_LEAD
    return has_a_clear_lead and first.features["first_verdict"] >= _CLEARLY_NOT_WEAK
