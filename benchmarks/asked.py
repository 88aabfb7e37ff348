"""Asks labelled questions, and keeps each one's candidates with their features, for the fits to learn from."""

from dataclasses import dataclass

import numpy as np
from labelled import Labelled


@dataclass
class LabelledQuery:
    features: list[dict]  # of each candidate
    right: list[list[int]]  # for each right passage or file, the candidates that stand for it
    has_an_answer: bool

    def matrix(self, names):
        return np.array([[features[name] for name in names] for features in self.features])

    def is_right(self, number):
        return any(number in group for group in self.right)


def ask(source, candidates_of, most):
    """Asks a folder's questions, or up to `most` of the tuning half of a labelled set's.

    `candidates_of` takes a question's text, and gives the candidates to learn from.
    """
    if isinstance(source, Labelled):
        questions = list(source.set.half("tuning").queries)[:most]
        asked = [_ask_set(source, query, candidates_of(source.words(query))) for query in questions]
    else:
        asked = [_ask_folder(source, question, candidates_of(question["query"])) for question in source.questions]
    return [query for query in asked if query.features]


def _ask_folder(folder, question, candidates):
    right = [
        number
        for number, candidate in enumerate(candidates)
        if folder.is_right(question, candidate.record.path, candidate.passage.text)
    ]
    return LabelledQuery(_features_of(candidates), [right] if right else [], bool(question["files"]))


def _ask_set(labelled, query, candidates):
    """Labels the candidates by passage where the set has spans, and otherwise by file."""
    if query in labelled.set.spans:
        places = [labelled.locate(each.record.path, each.passage.line, each.passage.text) for each in candidates]
        right = [[number] for number, place in enumerate(places) if labelled.gain(query, place)]
    else:
        docs = [labelled.doc_at[candidate.record.path] for candidate in candidates]
        right_docs = [doc for doc in labelled.set.grades[query] if doc in docs]
        right = [[number for number, doc in enumerate(docs) if doc == right_doc] for right_doc in right_docs]
    return LabelledQuery(_features_of(candidates), right, has_an_answer=True)


def _features_of(candidates):
    return [candidate.features | {"first_score": candidate.points.first_score} for candidate in candidates]
