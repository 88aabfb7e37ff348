"""What the models are asked about a record or a sentence. It is taken from the masked text, so it holds no secret."""

from hare_cli.logs.templates import Template, Templates

from . import acts
from .evidence import Subject, refers_back
from .units import LogRecord, Sentence, Unit

_CACHED = 20_000


class Subjects:
    """Gives records with one template the same subject, so that they are judged once. It is not thread-safe."""

    def __init__(self, asked_terms: frozenset[str]) -> None:
        """Start with no subjects. A word with one of the `asked_terms` stays in its template, however it varies."""
        self._templates = Templates(asked_terms)
        self._by_shape: dict[str, Subject] = {}
        self._by_template: dict[Template, Subject] = {}

    def of(self, unit: Unit) -> Subject:
        """Return what the models are to read of a log record or a sentence, with any secrets masked.

        Records of one `shape`, which differ only in their numbers, share one subject. Sentences must be given in their
        order, and once each, since each is context for the next.
        """
        if isinstance(unit, Sentence):
            return _said(unit.masked or unit)
        record = unit.masked or unit
        subject = self._by_shape.get(record.shape)
        if subject is None:
            subject = self._of_a_new_shape(record)
            self._by_shape[record.shape] = subject
        return subject

    def forget(self) -> None:
        """Drop all subjects, so that every template is judged again when it next occurs."""
        self._by_shape.clear()
        self._by_template.clear()

    def _of_a_new_shape(self, record: LogRecord) -> Subject:
        """Return what the models are to read of a log record that isn't cached yet: its template, without its values.

        Records with one template share one subject, and so are judged once. A cache that has grown too large is
        emptied.
        """
        for known in (self._by_shape, self._by_template):
            if len(known) > _CACHED:
                known.clear()
        template = self._templates.of(*record.parts())
        if template not in self._by_template:
            self._by_template[template] = Subject("record", *template)
        return self._by_template[template]


def _said(sentence: Sentence) -> Subject:
    """Return what the models are to read of a sentence, and add it to its `talk`, the conversation so far.

    Filler, such as "yeah, right", gets an empty text. A short reply such as "we'll go with that" is linked to the last
    real sentence, and to that one's log odds of matching.
    """
    talk = sentence.talk
    earlier = tuple(talk.before)
    talk.before.append(sentence.words)
    if acts.is_filler(sentence.words):
        return Subject("sentence", "")
    subject = Subject("sentence", sentence.words, speaker=sentence.speaker, earlier=earlier)
    if talk.last and refers_back(sentence.words):
        subject.before = talk.last.text
        subject.odds_before = talk.last.odds
    talk.last = subject
    return subject
