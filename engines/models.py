"""Lists the models that hsearch knows, and what a good score is for each. The command line imports it cheaply."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from .spec import EngineName, Spec


class Calibration(NamedTuple):
    """How to read an engine's cosines, on a scale that runs from `unrelated` to 1. See docs/quality.md."""

    unrelated: float | None = None  # the cosine of unrelated texts; None to measure it, since some give any two 0.7
    only_latin: bool = False  # To such a model, any two texts in another script look alike.
    fitted_on: EngineName = "hare-mini"  # whose weights the ranker and standing queries use
    most_read: int = 24  # how many of a search's best passages it may read token by token


class Model(NamedTuple):
    """What an engine runs unless `--model` names something else."""

    source: str  # a hub id, or the folder of weights that ship in this package
    calibration: Calibration = Calibration()
    is_shipped: bool = False


class SideModel(NamedTuple):
    """A model on the hub that works beside any engine. Only SIGHT's vectors are stored in an index."""

    source: str
    revision: str
    files: tuple[str, ...] = ("config.json", "model.safetensors", "tokenizer.json")


_SHIPPED = Path(__file__).parent / "recurrent"
MODELS: dict[EngineName, Model] = {
    "hare-mini": Model(str(_SHIPPED / "hare-mini"), Calibration(unrelated=0.0, only_latin=True), True),
    "hare-small": Model(
        str(_SHIPPED / "hare-small"), Calibration(unrelated=0.73, fitted_on="hare-small", most_read=10), True
    ),
    "hare": Model("SixOpen/HARE"),
    "hrm": Model("viventhraa96/HRM-Embed-0.6b"),
    "transformer": Model("sentence-transformers/all-MiniLM-L6-v2", Calibration(only_latin=True)),
}
DEFAULT: EngineName = "hare-mini"
MULTILINGUAL: EngineName = "hare-small"
# The weights in alerts/ were fitted to this very model.
JUDGE = SideModel("MoritzLaurer/deberta-v3-large-zeroshot-v2.0", "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2")
# This model reads the best passages of a search closely. The weights in search/fitted were fitted to it.
CLOSE_READER = SideModel("sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130")
SIGHT = SideModel("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed")
_OF_WHISPER = (
    "added_tokens.json",
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)
WHISPERS = {
    "tiny": SideModel("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", _OF_WHISPER),
    "base": SideModel("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", _OF_WHISPER),
    "small": SideModel("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", _OF_WHISPER),
    "medium": SideModel("openai/whisper-medium", "abdf7c39ab9d0397620ccaea8974cc764cd0953e", _OF_WHISPER),
    "turbo": SideModel("openai/whisper-large-v3-turbo", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9", _OF_WHISPER),
}


def unreadable(query: str) -> str:
    """Word the note for a query in a script that the engine doesn't know."""
    return (
        f"this engine can't read the script of {query}, so only its words match. "
        f"For its meaning: hsearch index --engine {MULTILINGUAL}"
    )


def model_named(name: str | None) -> str | None:
    """Resolve what the user gave as a model: a hub id stays as it is, and a folder becomes an absolute path."""
    if not name:
        return name
    name = os.path.expanduser(name)
    if os.path.isdir(name) or name.startswith((".", "/")):
        return os.path.realpath(name)
    return name


def source_of(spec: Spec) -> str:
    return spec.model or MODELS[spec.engine].source


def shipped_folder(name: str) -> Path | None:
    """Return the folder of the engine with this name, if its weights ship in this package."""
    return next((Path(model.source) for engine, model in MODELS.items() if engine == name and model.is_shipped), None)


class Prompts(NamedTuple):
    query: str
    passage: str


_SEARCH = "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery: "
# Families whose cards require prompts that their files don't hold.
_PROMPTS = {
    r"e5-.*instruct": Prompts(_SEARCH, ""),
    r"(?<![a-z0-9])e5-(small|base|large)": Prompts("query: ", "passage: "),
}


def card_prompts(model: str) -> Prompts | None:
    """Return the prompts that a model's card requires, if it is of a family that is known to need some.

    A copy in a folder is known by the folder's name, or else by the name on its card.
    """
    names = [Path(model).name]
    card = Path(model, "README.md")
    if card.is_absolute() and card.is_file():
        names += re.findall(r"(?m)^(?:- name:|#) +(\S+)\s*$", card.read_text(errors="replace"))[:1]
    for name in names:
        for family, prompts in _PROMPTS.items():
            if re.search(family, name.lower()):
                return prompts
    return None
