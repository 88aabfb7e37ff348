import json
import subprocess
import sys
from pathlib import Path

from checkpoints import without_pooling
from support import BATTERY, GARDEN, INVOICE, write


def test_it_scores_a_set_as_worked_out_by_hand(tmp_path):
    def lines(name, rows):
        write(tmp_path / "set" / name, "".join(json.dumps(row) + "\n" for row in rows))

    lines("corpus.jsonl", [{"_id": f"d{n}", "title": "", "text": t} for n, t in enumerate([BATTERY, GARDEN, INVOICE])])
    lines("queries.jsonl", [{"_id": "a", "text": "backlight"}, {"_id": "b", "text": "growing flowers"}])
    lines("spans.jsonl", [{"query_id": "b", "doc_id": "d1", "start": 10, "end": 15}])
    write(tmp_path / "set" / "qrels" / "test.tsv", "query-id\tcorpus-id\tscore\na\td0\t1\nb\td1\t1\n")
    script = Path(__file__).parents[2] / "benchmarks" / "quality.py"
    options = [
        "--half",
        "both",
        "--rows",
        "keyword",
        "default",
        "zeroed",
        "semantic",
        "--rival",
        without_pooling(tmp_path / "rival"),
    ]
    _, passages, files, _ = subprocess.check_output(
        [sys.executable, script, tmp_path / "set", *options], text=True
    ).split("\n\n")
    assert "| keyword | 0.0 |" in passages
    assert "| zeroed | 100.0 |" in passages
    assert "| semantic - rival | +0.0 (+0.0 to +0.0) |" in files
    assert "| keyword | 50.0 |" in files
    assert "| default - keyword | +50.0 (+0.0 to +100.0) |" in files
