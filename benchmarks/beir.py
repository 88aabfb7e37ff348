"""Labelled sets in BEIR's layout: reading one, sampling it, and halving its queries."""

import csv
import random
import zlib
from collections import defaultdict
from dataclasses import dataclass, field, replace

from common import json_lines

WHOLE_UP_TO_MEGABYTES = 5


@dataclass(frozen=True)
class Collection:
    name: str
    texts: dict  # by document
    queries: dict
    grades: dict  # by query, then by document
    spans: dict  # by query: (document, start, end)
    paths: dict = field(default_factory=dict)  # by document, for those that were files

    def of_a_usable_size(self, megabytes=2):
        return self.sampled(megabytes) if self.megabytes > WHOLE_UP_TO_MEGABYTES else self

    def sampled(self, megabytes):
        """Judged documents first, then others. A query stays if all its documents do."""
        judged = {doc for docs in self.grades.values() for doc in docs}
        order = list(self.texts)
        random.Random(0).shuffle(order)
        kept, room = {}, megabytes * 1e6
        for doc in sorted(order, key=lambda doc: doc not in judged):
            kept[doc] = self.texts[doc]
            if (room := room - len(kept[doc].encode())) <= 0:
                break
        queries = {query: text for query, text in self.queries.items() if self.grades[query].keys() <= kept.keys()}
        return replace(self, texts=kept, queries=queries)

    def half(self, which):
        """Choices are made on the "tuning" half, so that the "unseen" half can judge them. The order is random."""
        parities = {"unseen": [0], "tuning": [1], "both": [0, 1]}[which]
        chosen = [query for query in self.queries if zlib.crc32(query.encode()) % 2 in parities]
        random.Random(0).shuffle(chosen)
        return replace(self, queries={query: self.queries[query] for query in chosen})

    @property
    def megabytes(self):
        return sum(len(text.encode()) for text in self.texts.values()) / 1e6


def read(folder):
    """A title becomes its document's first line, unless that has a `path`. BEIR lacks paths, and spans.jsonl."""
    texts, shifts, paths = {}, {}, {}
    for document in json_lines(min(folder.glob("corpus.jsonl*"), default=folder / "corpus.jsonl")):
        title = f"{document['title']}\n" if document.get("title") and not document.get("path") else ""
        if document.get("path"):
            paths[document["_id"]] = document["path"]
        texts[document["_id"]], shifts[document["_id"]] = title + document["text"], len(title)
    grades, spans = defaultdict(dict), defaultdict(list)
    with (folder / "qrels" / "test.tsv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if int(row["score"]) > 0 and row["corpus-id"] in texts:
                grades[row["query-id"]][row["corpus-id"]] = int(row["score"])
    if (folder / "spans.jsonl").exists():
        for span in json_lines(folder / "spans.jsonl"):
            doc = span["doc_id"]
            spans[span["query_id"]].append((doc, span["start"] + shifts[doc], span["end"] + shifts[doc]))
    queries = {query["_id"]: query["text"] for query in json_lines(folder / "queries.jsonl") if query["_id"] in grades}
    return Collection(folder.name, texts, queries, dict(grades), dict(spans), paths)
