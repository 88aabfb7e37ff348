"""A labelled set in BEIR's layout, with spans, as a folder that hsearch has indexed."""

import random
import zlib
from collections import defaultdict
from functools import cache

from common import in_process, json_lines

from hare_cli.home import Home
from hare_cli.index.library import Choice, Library
from hare_cli.index.rows import ROW_COLUMNS, from_arrow
from hare_cli.settings import Settings


class Labelled:
    def __init__(self, source, work):
        self.name, self.folder = source.name, work / source.name
        self.texts = {document["_id"]: document["text"] for document in json_lines(source / "corpus.jsonl.xz")}
        self.spans = defaultdict(list)
        for span in json_lines(source / "spans.jsonl"):
            self.spans[span["query_id"]].append((span["doc_id"], span["start"], span["end"]))
        # Only half of the queries are ever used here, so that the rest can judge new weights unseen.
        queries = [query for query in json_lines(source / "queries.jsonl") if zlib.crc32(query["_id"].encode()) % 2]
        random.Random(0).shuffle(queries)
        self.queries = {query["_id"]: query["text"] for query in queries if query["_id"] in self.spans}

        self.folder.mkdir(exist_ok=True)
        self.doc_at = {str(self.folder / f"{n}.txt"): doc for n, doc in enumerate(self.texts)}
        for path, doc in self.doc_at.items():
            with open(path, "w", newline="") as file:
                file.write(self.texts[doc])
        self.library = Library(Home(work / f"{source.name}-home"), Settings())
        self.library.models = _models()
        in_process(self.library, "index", paths=[str(self.folder)])
        self.index = self.library.find(Choice())
        self.passages = defaultdict(list)
        for row in from_arrow(self.index.store.table.select("record IS NULL", ROW_COLUMNS)):
            path = self.index.store.files.by_doc[row.doc].path
            self.passages[self.doc_at[path]].append(self.locate(path, row.chunk.line, row.chunk.text))

    def ask(self, text, **options):
        return in_process(self.library, "query", text=text, **options)

    def locate(self, path, line, passage):
        """As the labels do: a document and offsets into it."""
        text = self.texts[self.doc_at[path]]
        start = len(text) - len(text.split("\n", line - 1)[-1])
        start = max(start, text.find(passage[:80], start))
        return self.doc_at[path], start, start + len(passage)

    def overlapping(self, query, doc, start, end):
        return [span for span in self.spans[query] if span[0] == doc and span[1] < end and start < span[2]]


@cache
def _models():
    from hare_cli.index.model import Models

    return Models()


@cache
def sets_in(data, work):
    folders = (data / name for name in ("xquad-en", "fairytaleqa", "qmsum"))
    return [Labelled(folder, work) for folder in folders]
