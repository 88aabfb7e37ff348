"""Downloads OpenAI's Whisper, and converts it once to CTranslate2's 8-bit format.

Converting needs PyTorch, whose threads can clash with CTranslate2's, so it is a program of its own.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hare_cli.system.locks import turn

from .. import hub
from ..models import WHISPERS
from ..spec import NoModel


def whisper_folder(size: str, say: Callable[[str], None], check: Callable[[], None]) -> str:
    """Return the folder of the converted model of this size, or raise NoModel. `check` can raise to stop a wait."""
    model = WHISPERS[size]
    folder = hub.our_folder_for(model.source) / f"{model.revision}-int8"
    if folder.exists():
        return str(folder)
    original = hub.fetch(*model, say)
    try:
        folder.parent.mkdir(exist_ok=True)
        with turn(folder.with_suffix(".lock"), check):
            if not folder.exists():
                _convert_apart(original, folder, check)
    except OSError as error:
        raise NoModel(f"can't convert {model.source}: {error}") from error
    return str(folder)


def _convert_apart(original: Path, folder: Path, check: Callable[[], None]) -> None:
    draft = folder.with_suffix(".new")
    command = [sys.executable, "-P", "-m", __name__, str(original), str(draft)]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    try:
        errors = None
        while errors is None:
            check()
            with suppress(subprocess.TimeoutExpired):
                errors = process.communicate(timeout=0.2)[1].decode(errors="replace")
        if process.returncode:
            cause = errors.strip().rpartition("\n")[2][:200] or "its converter was killed"
            raise NoModel(f"can't convert Whisper: {cause}; remove {original.parent.parent}")
        draft.rename(folder)
    finally:
        process.kill()
        shutil.rmtree(draft, ignore_errors=True)


if __name__ == "__main__":
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(sys.argv[1], copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(sys.argv[2], quantization="int8", force=True)
