import random
import re
import subprocess
import sys

import numpy as np
import pytest
from support import BATTERY, GARDEN, ROOT, cosine, prose, write

from hare_cli.api import Hsearch, HsearchError, StreamingEncoder
from hare_cli.engines.protocol import WHOLE
from hare_cli.engines.training import trainer


def test_the_examples_in_the_docs(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer.assess, "memory_of", lambda *_: None)  # slow on a real model, and tested apart
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)
    names = {}
    assert len(examples) == 7
    for example in examples:
        exec(example, names)


def test_importing_it_loads_nothing_heavy():
    code = "import sys, hare_cli.api; hare_cli.api.Hsearch(); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert modules.isdisjoint({"torch", "lancedb", "pyarrow", "numpy", "transformers"})


def test_a_stream_that_is_resumed_in_another_process_gives_the_vectors_of_an_index(app, docs, tmp_path):
    text = prose(0, 150).replace("\n", "\r\n")
    rng = random.Random(0)
    app.index(write(docs / "a", text))
    encoder = StreamingEncoder()
    passages = []
    at = 0
    while at < len(text) // 2:
        end = at + rng.choice([1, 7, 900])
        passages += encoder.feed(text[at:end])
        at = end
        encoder.pending()
    encoder.save(tmp_path / "state")
    code = (
        "import sys, numpy; from hare_cli.api import StreamingEncoder; encoder = StreamingEncoder.resume('state'); "
        "passages = encoder.feed(sys.stdin.buffer.read().decode()) + encoder.pending(); "
        "numpy.save('vectors', [passage.vector for passage in passages])"
    )
    subprocess.run([sys.executable, "-c", code], input=text[at:].encode(), cwd=tmp_path, check=True)
    vectors = [*(passage.vector for passage in passages), *np.load(tmp_path / "vectors.npy")]
    indexed = app.snapshot()
    assert [(passage.text, passage.line) for passage in passages] == [
        entry[1][:2] for entry in indexed[: len(passages)]
    ]
    assert min(cosine(vector, entry[2][WHOLE].sum(0)) for vector, entry in zip(vectors, indexed, strict=True)) > 0.99999
    with pytest.raises(HsearchError, match="not a saved state"):
        StreamingEncoder.resume(docs / "a")


def test_watching_in_this_process(models, docs):
    write(docs / "a", BATTERY)
    hsearch = Hsearch(resident=False)
    hsearch._client.library.runner = models
    with hsearch.watch(docs) as changes:
        assert next(changes).files_added == 1
        write(docs / "b", GARDEN)
        assert next(changes).files_added == 1
    assert all(not summary.files_added for summary in changes)  # It ends.
    with pytest.raises(HsearchError, match="1 or more"):
        hsearch.search("a", limit=0)


def test_a_subprocess_can_be_kept(models):
    hsearch = Hsearch(resident=False)
    hsearch._client.library.runner = models
    with subprocess.Popen(["echo", BATTERY], stdout=subprocess.PIPE) as process:
        assert hsearch.tail(hsearch.keep("said", process.stdout)).files[0].lines == 2
    for misuse in (lambda: hsearch.keep("said", 999), lambda: Hsearch(device="gpu")):
        with pytest.raises(HsearchError):
            misuse()
