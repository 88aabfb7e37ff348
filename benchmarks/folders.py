"""Right passage first, and "no answer", in labelled home folders.

A folder has questions.jsonl, and docs/, docs.tar.xz or files.jsonl, whose lines have a `path` and a `text`. Each
question has a `query`, a `kind`, the right `files`, and perhaps some `text` of the right passage. With no
files, it has no answer.
"""

import argparse
import ast
import copy
import os
import random
import re
import shutil
import sysconfig
import tarfile
from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path

import common
from labelled import IndexedFolder

from hare_cli.screen.hits import render
from hare_cli.text.names import spoken

OWN = sorted((Path(__file__).parent / "homes").glob("*/"))
_DISTRACTORS = {"wikipedia_top": 25, "medquad": 12, "reviews_movies": 8, "docs_git": 8, "docs_python": 8}
_PACKAGES = ("json", "logging", "http", "concurrent/futures", "wsgiref", "tomllib")


class Folder(IndexedFolder):
    def __init__(self, name, docs, questions, work, **options):
        super().__init__(docs, work / name, **options)
        self.name, self.docs, self.questions = name, docs, questions

    def is_right(self, question, path, text):
        return os.path.relpath(path, self.docs) in question["files"] and (question.get("text") or "") in text


def home(folder, corpus, work, **options):
    """One that comes as files.jsonl gets some of the corpus too, as a real one has things that its owner only read."""
    if not (docs := work / folder.name / "docs").exists():
        if (folder / "docs").exists():
            shutil.copytree(folder / "docs", docs)
        if (folder / "docs.tar.xz").exists():
            with tarfile.open(folder / "docs.tar.xz") as archive:
                archive.extractall(docs.parent, filter="data")
        for file in common.json_lines(folder / "files.jsonl") if not docs.exists() else ():
            _write(docs / file["path"], file["text"])
        for source, count in _DISTRACTORS.items() if (folder / "files.jsonl").exists() else ():
            documents = [
                entry for entry in common.json_lines(corpus / f"{source}.jsonl.xz") if len(entry["text"]) > 3000
            ]
            for n, document in enumerate(random.Random(folder.name).sample(documents, count)):
                name = f"{document['title'].replace('/', ' ')[:60]} {n}.txt"
                _write(docs / "Reading" / source.split("_")[-1] / name, document["text"][:8000])
    return Folder(folder.name, docs, list(common.json_lines(folder / "questions.jsonl")), work, **options)


def rare_words(folder):
    """The same folder, asked for a word or two that only one passage has. Most such passages are in long files."""
    rows, rng = sorted(folder.snapshot.all_rows(), key=lambda row: row.passage.text), random.Random(0)
    words = [set(re.findall(r"\b[a-z]{6,}\b", row.passage.text)) for row in rows]
    passages = Counter(word[:5] for row in rows for word in set(re.findall(r"\w+", row.passage.text.lower())))
    rare = [
        (row, found)
        for row, row_words in zip(rows, words, strict=True)
        if (found := sorted(w for w in row_words if passages[w[:5]] == 1))
    ]
    asked = copy.copy(folder)
    asked.name, asked.questions = f"{folder.name}, rare words", []
    for n, (row, found) in enumerate(rng.sample(rare, 60)):
        chosen, path = rng.sample(found, min(1 + n % 2, len(found))), folder.snapshot.files.of(row.key.doc).path
        files = [str(Path(path).relative_to(folder.docs))]
        asked.questions.append({"query": " ".join(chosen), "kind": "word", "files": files, "text": chosen[0]})
    return asked


def file_names(folder):
    """The same folder, asked for the name of a file, of two to four words, that no other file has."""
    by_name = defaultdict(list)
    for record in folder.snapshot.files.all():
        name = spoken(record.name).rpartition(" / ")[2].lower()
        if 2 <= len(name.split()) <= 4 and record.passages:
            by_name[name].append(str(Path(record.path).relative_to(folder.docs)))
    names = sorted(name for name, files in by_name.items() if len(files) == 1)
    asked = copy.copy(folder)
    asked.name = f"{folder.name}, names"
    chosen = random.Random(0).sample(names, min(40, len(names)))
    asked.questions = [{"query": name, "kind": "name", "files": by_name[name]} for name in chosen]
    return asked


def definitions(work, **options):
    """Some of Python's own library. A query is a name that is defined once, and used in at least three places."""
    library, docs = Path(sysconfig.get_path("stdlib")), work / "definitions" / "docs"
    for package in _PACKAGES if not docs.exists() else ():
        shutil.copytree(library / package, docs / package, ignore=shutil.ignore_patterns("__pycache__"))
    sources = {str(path.relative_to(docs)): path.read_text() for path in sorted(docs.rglob("*.py"))}
    nodes = [(name, node) for name, source in sources.items() for node in ast.walk(ast.parse(source))]
    defined = [(name, node) for name, node in nodes if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    times = Counter(node.name for _, node in defined)
    uses = Counter(getattr(node, "id", getattr(node, "attr", None)) for _, node in nodes)
    questions = [
        {"query": node.name, "kind": "code", "files": [name], "text": f"{kind} {node.name}"}
        for name, node in defined
        for kind in ["class" if isinstance(node, ast.ClassDef) else "def"]
        if times[node.name] == 1 and uses[node.name] >= 3
    ]
    return Folder("definitions", docs, questions, work, **options)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def measure(folder, verbose, **options):
    asked = Counter()  # by kind
    right = Counter()
    counts = Counter()
    for question in folder.questions:
        hits = folder.ask(question["query"], explain=True, **options).hits
        are_right = [folder.is_right(question, hit.location.path, hit.text) for hit in hits]
        is_right = any(are_right[:1]) if question["files"] else all(hit.weak for hit in hits)
        asked[question["kind"]] += 1
        right[question["kind"]] += is_right
        counts["top five"] += any(are_right[:5])
        counts["read closely"] += any(part.feature.endswith("close_tokens") for hit in hits[:1] for part in hit.why)
        if any(are_right[:1]):
            counts["weak"] += hits[0].weak
            if question.get("text"):
                counts["labelled"] += 1
                counts["shown"] += " ".join(question["text"].split()) in _as_printed(hits[0])
        if verbose and not is_right:
            print(f"  {question['kind']}: {question['query']} -> {hits and Path(hits[0].location.path).name}")
    refused = right.pop("none", 0)
    unanswerable = asked.pop("none", 0)
    kinds = ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in asked.items())
    common.report(
        folder.name,
        f"first {right.total()}/{asked.total()} ({kinds})",
        f"top five {counts['top five']}",
        f"right but weak {counts['weak']}",
        f"no answer {refused}/{unanswerable}",
        f"shown {counts['shown']}/{counts['labelled']}",
        f"read closely {counts['read closely']}/{len(folder.questions)}",
    )


def _as_printed(hit):
    """Gives the words that are printed for a first hit, with single spaces between them."""
    return " ".join(" ".join("".join(span.text for span in line) for line in render([hit], whole=False)).split())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help=f"a folder with {', '.join(_DISTRACTORS)}, each as .jsonl.xz")
    parser.add_argument("folders", nargs="*", type=Path, help="besides those in benchmarks/homes")
    parser.add_argument("--mode", choices=["hybrid", "keyword", "semantic"], default="hybrid")
    parser.add_argument("--rerank", action=argparse.BooleanOptionalAction, help="as for hsearch query")
    parser.add_argument("--engine", default="hare-mini")
    parser.add_argument("--model")
    parser.add_argument("--verbose", action="store_true", help="list the questions that fail")
    parser.add_argument("--work", type=Path, help="keep the indexes here between runs")
    parser.add_argument("--left-out", action="store_true", help="rank each folder as fit.py did without it")
    arguments = parser.parse_args()
    options = {"engine": arguments.engine, "model": arguments.model}
    searching = {"mode": arguments.mode, "rerank": arguments.rerank}
    with common.work_folder(arguments.work) as work:
        for folder in (*OWN, *arguments.folders):
            indexed = home(folder, arguments.corpus, work, **options)
            with indexed.left_out() if arguments.left_out else nullcontext():
                for asked in (indexed, rare_words(indexed), file_names(indexed)):
                    measure(asked, arguments.verbose, **searching)
        measure(definitions(work, **options), arguments.verbose, **searching)


if __name__ == "__main__":
    main()
