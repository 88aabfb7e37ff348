"""Search at 10k, 100k and 1M passages.

Encoding that much would take hours, so rows go straight into the store. Their
text is the corpus's, repeated past 100 MB, and their files are placeholders. The
first 10k have real views and windows. Each of the rest blends two real ones.
Names have vectors too short to change a score, so that recall can be checked.
"""

import itertools
import lzma
import os
import re
import time
from dataclasses import replace

import common
import numpy as np
from common import emptied, megabytes_of, report, using
from stand_ins import blends_of

from hare_cli.engines.protocol import WHOLE
from hare_cli.engines.spec import EngineChoice
from hare_cli.files.identity import Stamp
from hare_cli.operations.library import Library
from hare_cli.store import upkeep
from hare_cli.store.record import FileIdentity, FileRecord, ReadProgress
from hare_cli.store.rows import Key, Row, name_row, new_doc
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings
from hare_cli.text.formats import PLAIN
from hare_cli.text.passages import Passage

PER_FILE, BATCH, QUERIES = 20, 5000, 100


def _batches(data, work):
    """Texts and their sets of vectors."""
    store = Library(Home(common.ten_megabytes(data, work)[1]), Settings()).find(EngineChoice(), Job())
    rows = store.snapshot().all_rows()
    rows = [row for row in rows if row.vectors]
    real, rng = [row.vectors for row in rows], np.random.default_rng(0)
    for start in (0, BATCH):
        yield [row.passage.text for row in rows[start : start + BATCH]], real[start : start + BATCH]
    length = sum(len(row.passage.text) for row in rows) // len(rows)
    corpus = itertools.chain.from_iterable(common.documents(data, 100) for _ in itertools.count())
    texts = (text[at : at + length] for text in corpus for at in range(0, len(text) - length, length))
    while True:
        yield list(itertools.islice(texts, BATCH)), blends_of(real, BATCH, rng)


def _commit(store, folder, first_file, texts, vectors):
    rows, records, files, rng = [], [], store.files, np.random.default_rng(first_file)
    for n in range(len(texts) // PER_FILE):
        words = " ".join(re.findall("[a-z]{4,12}", texts[n * PER_FILE])[:2])
        path = folder / str((first_file + n) % 100) / f"{first_file + n}.{words}.{'txt' if n % 3 else 'csv'}"
        path.parent.mkdir(exist_ok=True)
        path.touch()
        doc, status = new_doc(files), path.stat()
        name_start = len(str(folder.parent)) + 1
        identity = FileIdentity(str(path), doc, 0, Stamp.of(status), status.st_dev, PLAIN.reader, "file", name_start)
        read = ReadProgress(trusted=True, complete=True, passages=PER_FILE, closed=PER_FILE, digest=str(doc))
        records.append(FileRecord(identity, read))
        rows.append(replace(name_row(records[-1]), vectors={WHOLE: rng.permutation(vectors[n][WHOLE][0])[None] / 100}))
        for k, at in enumerate(range(n * PER_FILE, (n + 1) * PER_FILE)):
            rows.append(Row(Key(doc, k), Passage(texts[at], 1, 190, None), doc + k, vectors[at]))
    with store.writing() as writer:
        writer.commit(rows, records)
    upkeep.while_busy(store, Job())


def to_100k(data, work):
    _scale(data, work, (10_000, 100_000))


def million(data, work):
    _scale(data, work, (1_000_000,))


def _scale(data, work, sizes):
    folder, home, batches = emptied(work / "scale"), emptied(work / "scale-home"), _batches(data, work)
    store = (library := Library(Home(home), Settings())).find_or_create(EngineChoice(), Job(), False)
    with store.changing_selection() as selection:
        selection.add(str(folder))
    with lzma.open(data / "queries.txt.xz", "rt") as lines:
        queries = [line.strip() for line in itertools.islice(lines, 0, QUERIES * 1000, 1000)]
    asked = library.runner.run(library.embedder(store, EngineChoice(), Job()).engine.encode_queries, queries)
    maxsim, text_bytes, building = [], 0, 0.0
    for passages in sizes:
        start = time.perf_counter()
        while store.files.passages < passages:
            texts, vectors = next(batches)
            _commit(store, folder, store.files.passages // PER_FILE, texts, vectors)
            text_bytes += sum(len(text.encode()) for text in texts)
            views = np.array([each[WHOLE][[0, -1]] for each in vectors], np.float16).astype(np.float32)
            maxsim.append((asked @ views.reshape(2 * BATCH, -1).T).reshape(QUERIES, -1, 2 * PER_FILE).max(2))
        upkeep.tidy(store, Job())
        building += time.perf_counter() - start
        best = np.argsort(-np.concatenate(maxsim, 1), 1)[:, :10]
        figures = _measure(home, folder, queries, best, text_bytes)
        report(f"{passages:,} chunks", *figures, f"stored in {building:.0f} s with {megabytes_of('self'):.0f} MB")


def _measure(home, folder, queries, best, text_bytes):
    with using(home) as client:
        found = 0
        for query, expected in zip(queries, best, strict=True):
            hits = client.search(query, mode="semantic", per_file=1).hits
            found += len({int(os.path.basename(hit.location.path).split(".")[0]) for hit in hits} & set(expected))
        filters = {
            "hybrid": ([], {}),
            "one folder in 100": ([folder / "7"], {}),
            "a third, by glob": ([], {"globs": "*.csv"}),
        }
        for name, (paths, options) in filters.items():
            times = [common.seconds(client.search, query, *paths, rerank=False, **options) for query in queries]
            yield f"{name} {np.median(times) * 1e3:.0f} ms"
        status = client.status()
        yield f"recall@10 {found / best.size:.3f}"
        yield f"peak {megabytes_of(status.resident_pid):.0f} MB"
        yield f"disk {status.index.disk_bytes / text_bytes:.1f} x the text"


if __name__ == "__main__":
    common.main(__doc__, [to_100k, million], f"{common.CORPUS_HELP}, and queries.txt.xz")
