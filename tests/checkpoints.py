"""Tiny checkpoints with random weights, which have the published models' interfaces and none of their skill."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from support import BATTERY, GARDEN, INVOICE, prose
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, HrmTextConfig, HrmTextForCausalLM, PreTrainedTokenizerFast

from hare_cli.engines.models import shipped_folder

VOCABULARY = 500


def save_tokenizer(folder, special):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=["<s>", "</s>"], initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    tokenizer.train_from_iterator([prose(0, 200), BATTERY, GARDEN, INVOICE], trainer)
    if special:
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 1)]
        )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>", pad_token="</s>").save_pretrained(folder)


def tiny_hrm(folder, **options):
    """Of transformers' own class, and like the published checkpoint, with no LM head."""
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_attention_heads": 2,
        "head_dim": 32,
        "num_hidden_layers": 1,
    }
    HrmTextForCausalLM(HrmTextConfig(vocab_size=VOCABULARY, **sizes, **options)).save_pretrained(folder)
    drop_weight(folder, "lm_head")
    save_tokenizer(folder, special=False)
    return folder


def tiny_hare(folder, streaming=lambda code: code):
    shutil.copytree(Path(__file__).parent / "data" / "tiny_hare", folder)
    (folder / "streaming.py").write_text(streaming((folder / "streaming.py").read_text()))
    classes = {"AutoConfig": "modeling_tiny.TinyConfig", "AutoModel": "modeling_tiny.TinyModel"}
    (folder / "config.json").write_text(json.dumps({"model_type": "tiny-hare", "auto_map": classes}))
    torch.manual_seed(0)
    weights = {"words.weight": torch.randn(VOCABULARY, 128), "mix.weight": torch.randn(128, 128) / 8}
    save_file(weights, folder / "model.safetensors")
    save_tokenizer(folder, special=True)
    return folder


def tiny_base(folder, kind="bert", **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2, "num_hidden_layers": 3}
    tokens = dict.fromkeys(["pad_token_id", "bos_token_id", "cls_token_id", "eos_token_id", "sep_token_id"], 1)
    config = AutoConfig.for_model(kind, vocab_size=VOCABULARY, initializer_range=0.2, **(sizes | tokens | options))
    AutoModel.from_config(config).save_pretrained(folder)
    save_tokenizer(folder, special=True)
    return folder


def without_pooling(folder):
    """Not random: the shipped layers under a plain mean, which are the prototype's weights."""
    folder.mkdir()
    config = json.loads((shipped_folder("hare-mini") / "config.json").read_text()) | {
        "context_span": None,
        "memory": 512,
        "views": 1,
    }
    (folder / "config.json").write_text(json.dumps(config))
    weights = load_file(shipped_folder("hare-mini") / "layers.safetensors")
    save_file({name: weights[name] for name in weights if name.startswith("layers.")}, folder / "layers.safetensors")
    return folder


def drop_weight(folder, part):
    path = folder / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    del weights[next(name for name in weights if part in name)]
    path.unlink()
    save_file(weights, path, {"format": "pt"})
