"""Names weights by all that can change their vectors. It is light enough to use without loading them."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from .models import card_prompts


def hash_files(paths: Iterable[Path]) -> str:
    """Return one SHA-256, in hex, of these files' contents in this order. Their names don't count."""
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def with_prompts(identity: str, model: str) -> str:
    """Add to an identity the prompts that hsearch supplies. They are in no file of the model's, nor in its commit."""
    prompts = card_prompts(model)
    return f"{identity}+{hashlib.sha256('|'.join(prompts).encode()).hexdigest()[:8]}" if prompts else identity
