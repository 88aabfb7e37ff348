"""Speed and size on real folders of small files, beside the best peer in the same run.

The data folder has folders of notes, each with a docs.tar.xz. For `keywords` it is the corpus, and Recoll's
`recollindex` must be installed.
"""

import statistics
import subprocess
import tarfile
import time

import common
import numpy as np
from common import documents, emptied, hsearch, megabytes_of, report, seconds, using, write_files

_LOG = "12:00:01 INFO served the front page\n12:00:02 ERROR could not obtain a connection to postgres\n"
_PEER_BATCH = 8


def unpacked_notes(data, work):
    folder = emptied(work / "notes")
    for archive in sorted(data.glob("*/docs.tar.xz")):
        with tarfile.open(archive) as files:
            files.extractall(folder / archive.parent.name, filter="data")
    return folder


def _seconds_of_onnx_runtime(folder):
    """It only encodes: each file's tokens in pieces of 256, sorted by length so that little is padding."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(common.MINILM, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"))
    start = time.perf_counter()
    texts = [path.read_text(errors="replace") for path in folder.rglob("*") if path.is_file()]
    tokens = [encoded.ids for encoded in tokenizer.encode_batch_fast(texts)]
    pieces = sorted((ids[at : at + 256] for ids in tokens for at in range(0, len(ids), 256)), key=len)
    for first in range(0, len(pieces), _PEER_BATCH):
        batch = pieces[first : first + _PEER_BATCH]
        ids = np.array([piece + [0] * (len(batch[-1]) - len(piece)) for piece in batch])
        mask = (ids > 0).astype(np.int64)
        [states] = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
        np.einsum("ntd,nt->nd", states, mask)
    return time.perf_counter() - start


def notes(data, work):
    folder = unpacked_notes(data, work)
    with using(emptied(work / "home")) as client:
        hsearch("index", write_files(work / "warm", ["Warm up."]))
        ours = seconds(hsearch, "index", folder)
        status = client.status()
    peer = _seconds_of_onnx_runtime(folder)
    report("Warm index", f"{ours:.0f} s", f"{peer / ours:.2f} x ONNX Runtime's speed ({peer:.0f} s)")
    report("Saved states", f"{status.state_bytes / 1e6:.1f} MB", f"text {status.counts.text_bytes / 1e6:.1f} MB")


def keywords(data, work):
    """Both start cold. hsearch is timed until it turns to encoding, and Recoll to its end."""
    folder = write_files(work / "documents", documents(data, 30))
    with using(emptied(work / "home")):
        ours = seconds(common.index_text_alone, folder)
    settings = emptied(work / "recoll")
    (settings / "recoll.conf").write_text(f"topdirs = {folder}\nnoaspell = 1\n")
    peer = seconds(subprocess.run, ["recollindex", "-c", settings], check=True, capture_output=True)
    report("30 MB searchable by keyword", f"{ours:.0f} s", f"{peer / ours:.2f} x Recoll's speed ({peer:.0f} s)")


def standing(data, work):
    """A first standing query in words, with no resident process; and that process's memory once it is idle."""
    log = emptied(work / "logs") / "app.log"
    log.write_text(_LOG)
    with using(emptied(work / "home")) as client:
        times = []
        for _ in range(6):
            client.stop()
            times.append(seconds(hsearch, "tail", log, "-q", "the database is failing"))
        report("A first standing query", f"{statistics.median(times[1:]):.1f} s")
        pid = client.status().resident_pid
        busy = megabytes_of(pid, "VmRSS")
        time.sleep(65)
        report("The resident process", f"{busy:.0f} MB", f"{megabytes_of(pid, 'VmRSS'):.0f} MB a minute later")


if __name__ == "__main__":
    common.main(__doc__, [notes, keywords, standing], "folders of notes, or for `keywords`, the corpus")
