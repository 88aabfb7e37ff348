import threading

import huggingface_hub
import numpy as np
import pytest
import torch
from support import BATTERY, prose, wait_for
from transformers import AutoModel

from hare_cli.engines import hub
from hare_cli.engines.close_reader_on_gpu import CloseReaderOnGpu, TorchReader
from hare_cli.engines.models import CLOSE_READER
from hare_cli.engines.runner import Runner
from hare_cli.engines.spec import EngineError


@pytest.fixture(scope="module")
def folder():
    return hub.fetch(*CLOSE_READER, print)


def test_its_tokens_are_those_that_pytorch_gives(models, folder):
    reader = models.close_reader.now(print)
    peer = AutoModel.from_pretrained(folder)
    texts = [BATTERY, "Ja.", prose(0, 40)]  # The last is cut short, and has every distance between tokens.
    for text, tokens in zip(texts, reader.read_tokens(texts), strict=True):
        [ids] = reader.ids_of([[text]])
        with torch.no_grad():
            expected = torch.nn.functional.normalize(peer(torch.tensor(ids)).last_hidden_state[0, 1:-1]).numpy()
        assert len(tokens.starts) == len(expected)
        assert np.sum(tokens.vectors * expected, axis=1).min() > 0.99


def test_the_reader_for_a_gpu_gives_the_same_tokens_and_falls_back_to_the_cpu(models, folder):
    texts = [BATTERY, "Ja."]
    expected = models.close_reader.now(print).read_tokens(texts)
    for reader in (TorchReader(folder, "cpu"), CloseReaderOnGpu(folder, hub.our_folder_for(CLOSE_READER.source))):
        for found, wanted in zip(reader.read_tokens(texts), expected, strict=True):
            assert found.starts == wanted.starts
            assert np.sum(found.vectors * wanted.vectors, axis=1).min() > 0.99


@pytest.fixture
def slow_hub(folder, tmp_path, monkeypatch):
    """An empty cache, which the real files reach once `may_answer` is set."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    snapshot = tmp_path / folder.parents[1].name / "snapshots" / folder.name
    snapshot.mkdir(parents=True)

    def download(model, name, **options):
        download.requests.append(name)
        assert download.may_answer.wait(60)
        if download.fails:
            raise ConnectionError
        (snapshot / name).symlink_to(folder / name)
        return str(snapshot / name)

    download.requests = []
    download.fails = False
    download.may_answer = threading.Event()
    download.snapshot = snapshot
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return download


def test_a_resident_process_downloads_it_once_and_no_search_waits(slow_hub):
    loader = Runner().close_reader
    notes = []
    assert loader.if_downloaded(notes.append) is None
    assert not notes
    loader.downloads_in_background = True
    assert [loader.if_downloaded(notes.append) for _ in range(3)] == [None] * 3
    slow_hub.may_answer.set()
    wait_for(lambda: loader.if_downloaded(notes.append))
    assert sorted(slow_hub.requests) == sorted(CLOSE_READER.files)
    [note] = notes
    assert "in the background" in note


def test_a_failed_download_is_not_tried_again_at_every_search_and_only_a_request_for_it_fails(slow_hub):
    slow_hub.fails = True
    slow_hub.may_answer.set()
    loader = Runner().close_reader
    loader.downloads_in_background = True
    loader.if_downloaded(print)
    loader._download.join()
    assert loader.if_downloaded(print) is None
    loader._download.join()
    assert len(slow_hub.requests) == 1
    with pytest.raises(EngineError, match="can't download"):
        loader.now(print)


def test_damaged_files_are_reported_once_and_stop_no_search(slow_hub):
    for name in CLOSE_READER.files:
        (slow_hub.snapshot / name).write_text("damaged")
    loader = Runner().close_reader
    notes = []
    assert [loader.if_downloaded(notes.append) for _ in range(2)] == [None, None]
    [note] = notes
    assert "can't load" in note
