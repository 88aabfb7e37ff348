"""The cost of indexing: first time, again, and after a change."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from unittest import mock

import common
from common import documents, emptied, hsearch, megabytes_of, report, seconds, using, write_files

from hare_cli.engines.models import shipped_folder
from hare_cli.engines.recurrent.config import Config
from hare_cli.errors import HsearchError


def rate(data, work):
    """End to end, against peers that only encode the very same passages."""
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(common.MINILM, device="cpu")
    session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"))

    def onnx(passages):
        passages = sorted(passages, key=len)
        for start in range(0, len(passages), 8):
            batch = peer.tokenizer(passages[start : start + 8], padding=True, return_tensors="np")
            np.einsum("ntd,nt->nd", session.run(None, dict(batch))[0], batch["attention_mask"])

    _race("hare-mini", documents(data, 0.5, longest=12_000), peer, {"ONNX Runtime int8": onnx}, work)


def rate_small(data, work):
    """The peer runs the base in the precision that it is published in, bfloat16, and in float32."""
    from sentence_transformers import SentenceTransformer

    base = Config.read(shipped_folder("hare-small"))
    peer, floats = (SentenceTransformer(base.base, revision=base.revision, device="cpu") for _ in range(2))
    texts = documents(data, 0.25, longest=4000, english=False)
    _race("hare-small", texts, peer, {"sentence-transformers, float32": floats.float().encode}, work)


def _race(engine, texts, peer, others, work):
    folder, peers = write_files(work / "rate", texts), {"sentence-transformers": peer.encode, **others}
    times = {name: [] for name in (engine, *peers)}
    with using(emptied(work / "home")) as client:
        hsearch("index", write_files(work / "warm", ["Warm up."]), "--engine", engine)
        for _ in range(3):
            client.forget(folder)
            times[engine].append(seconds(hsearch, "index", folder))
            hits = client.search("a", folder, mode="semantic", limit=9999, per_file=9999).hits
            passages = [hit.text for hit in hits]
            for name, encode in peers.items():
                encode(passages[:8])
                times[name].append(seconds(encode, passages))
        report(f"{engine}, peak memory", f"{megabytes_of(client.status().resident_pid):.0f} MB")
    tokens = sum(map(len, peer.tokenizer(passages)["input_ids"]))
    rates = {name: tokens / statistics.median(runs) for name, runs in times.items()}
    for name, value in rates.items():
        report(name, f"{value:.0f} tokens/s", f"{value / rates['sentence-transformers']:.2f} x sentence-transformers")


def agreement(data, work):
    """How far int8 is from float32; and a vector from a warmed-up state, as after an edit, from an unbroken run's."""
    import numpy as np

    from hare_cli.engines.load import load
    from hare_cli.engines.spec import Spec
    from hare_cli.text.cutter import Cutter

    def views(engine, ids):
        return engine.backend.encode([ids], [np.zeros(engine.backend.state_size, np.float16)])[0]

    for name, megabytes in (("hare-mini", 1.2), ("hare-small", 0.6)):
        quick = load(Spec(name), "cpu", print)
        with mock.patch.dict(os.environ, HSEARCH_ARITHMETIC="float32"):
            exact = load(Spec(name), "cpu", print)
        cosines = {"int8 and float32": [], "warmed up and unbroken": []}
        for text in documents(data, megabytes, longest=14_000, english=False):
            ends = [0, *(cut.end for cut in Cutter(quick).cut(text, len(text)))]
            [ids] = quick.ids_of([[text[a:b] for a, b in pairwise(ends)]])
            whole, warm = views(quick, ids), np.searchsorted(np.cumsum([0, *map(len, ids[2:])]), quick.memory)
            cosines["int8 and float32"] += (whole[:, :3] * views(exact, ids[:3])).sum(2).ravel().tolist()
            if 2 + warm < len(ids):
                cosines["warmed up and unbroken"] += (
                    (whole[:, 2:] * views(quick, ids[2:]))[:, warm:].sum(2).ravel().tolist()
                )
        for what, values in cosines.items():
            report(
                f"{name}, {what}",
                f"mean {np.mean(values):.5f}",
                f"least {min(values):.5f}",
                f"{len(values) // 2} passages",
            )


def scan(data, work):
    import torch

    from hare_cli.kernels import cpu, reference

    inputs = reference.Steps(*torch.rand(6, 1024, 12, 32) / 10), [0, 1024], torch.zeros(1, 12, 32, 32)
    slow, fast = (common.median_seconds(9, kernel.scan, *inputs) for kernel in (reference, cpu))
    report("CPU scan", f"{fast / 1024 * 1e6:.2f} µs a token", f"{slow / fast:.0f} x the reference")


def changes(data, work):
    path, home = common.ten_megabytes(data, work)
    with using(home) as client:
        one = path.with_name("one.txt")
        text = path.read_bytes()[:1_000_000].rpartition(b"\n")[0]
        one.write_bytes(text)
        client.index(one.parent)
        tokens, passages = [], []
        for line in common.sentences(data, 40):
            with path.open("a") as file:
                print(line, file=file)
            tokens.append(client.index(path).tokens_encoded)
            one.write_bytes(text := f"{line}\n".encode() + text)
            passages.append(client.index(one).chunks_encoded)
        report("A line appended to 10 MB", f"median {statistics.median(tokens):.0f} tokens", f"most {max(tokens)}")
        report("A line inserted atop 1 MB", f"median {statistics.median(passages):.0f} chunks", f"most {max(passages)}")
        one.rename(one.with_name("renamed.txt"))
        report("A rename", f"{client.index(one.parent).tokens_encoded} tokens")


def first_query(data, work):
    """With no resident process, against a process that only loads sentence-transformers and encodes the query."""
    folder = write_files(work / "first", documents(data, 0.1, longest=4000))
    query = "the first of them"
    script = f"import sentence_transformers as st; st.SentenceTransformer({common.MINILM!r}).encode({query!r})"
    peer = common.median_seconds(3, subprocess.run, [sys.executable, "-c", script], check=True, capture_output=True)
    report("Loading sentence-transformers", f"{peer:.1f} s")
    for engine, modes in {"hare-mini": ("hybrid", "keyword"), "hare-small": ("hybrid",)}.items():
        with using(emptied(work / "home")) as client:
            hsearch("index", folder, "--engine", engine)
            for mode in modes:
                times = []
                for _ in range(5):
                    client.stop()
                    times.append(seconds(hsearch, "query", query, "--mode", mode))
                median = statistics.median(times)
                report(f"First query, {engine}, {mode}", f"{median:.1f} s", f"{peer / median:.1f} x as fast")


def until_searchable(work, folder, what):
    """From a cold start until all the text is in and encoding is under way."""
    with using(emptied(work / "home")) as client, common.started("index", folder):
        start, answer, status = time.perf_counter(), None, None
        while not (status and not status.counts.files_behind and answer.hits):
            time.sleep(1)
            with suppress(HsearchError):  # There is no index yet.
                before, answer = answer, client.search("the", folder, mode="keyword", limit=1)
                if before and answer.chunks == before.chunks:
                    status = client.status()
        took = time.perf_counter() - start
        while (answer := client.search("the", mode="keyword")).chunks - answer.waiting < 200:
            time.sleep(1)
        report(what, f"searchable by keyword in {took:.0f} s", f"peak {megabytes_of(status.resident_pid):.0f} MB")
    return took


def growth(data, work):
    until_searchable(work, write_files(work / "growth", documents(data, 100)), "A folder of 100 MB")
    hundred = "".join(documents(data, 100)).encode()
    for megabytes in (10, 100, 200):
        with (emptied(work / "growth") / "one.txt").open("wb") as file:
            for start in range(0, megabytes, 100):
                file.write(hundred[: (megabytes - start) * 10**6].rpartition(b"\n")[0])
        until_searchable(work, work / "growth", f"One file of {megabytes} MB")
    for count in (10_000, 100_000):
        folder = write_files(work / "growth", (f"The note numbered {n}.\n" for n in range(count)))
        until_searchable(work, folder, f"{count:,} tiny files")


def purge(data, work):
    """What it costs to take deleted text off the disk."""
    path, home = common.ten_megabytes(data, work)
    with using(home) as client:
        times = []
        for line in common.sentences(data, 4):
            path.with_name("note.txt").write_text(line)
            times.append(seconds(client.index, path.parent))
    report("`index` after a note is rewritten, beside 10 MB", f"{statistics.median(times[1:]):.1f} s")


def unchanged(data, work):
    """The files are empty, which spares encoding and changes nothing for a run that reads none of them."""
    folder = write_files(work / "unchanged", [""] * 100_000)
    with using(emptied(work / "home")):
        hsearch("index", folder)
        ours = common.median_seconds(5, hsearch, "index")
        find = common.median_seconds(5, subprocess.run, ["find", folder, "-printf", "%s %T@"], capture_output=True)
    report("100,000 unchanged files", f"{ours:.2f} s", f"{ours / find:.1f} x find ({find:.2f} s)")


if __name__ == "__main__":
    common.main(__doc__, [rate, rate_small, agreement, scan, changes, purge, first_query, growth, unchanged])
