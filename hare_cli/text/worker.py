"""The extraction worker: takes a JSON path on each line of its input, and answers with an `Extracted`."""

import gzip
import importlib
import io
import json
import os
import resource
import sys
from contextlib import suppress

from hare_cli import limits
from hare_cli.disk import dumps
from hare_cli.files.opened import is_compressed, open_without_links
from hare_cli.files.skip import Skip

from .extractor import RETRY_SECONDS, Extracted
from .formats import extension, format_of
from .formats.results import Part


def _bytes_of(path: str) -> bytes:
    try:
        with open_without_links(path) as file:
            data = file.read()
    except OSError as error:
        raise Skip("unreadable", error.strerror or str(error), RETRY_SECONDS) from error
    if is_compressed(path) and data:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise Skip("too large", f"it expands past the limit of {limits.size(limits.DOCUMENT_BYTES)}")
    if not data:
        raise Skip("no text", "the file is empty")
    return data


def _extract(path: str) -> Extracted:
    try:
        reader = importlib.import_module(f"{__package__}.formats.{format_of(path).name}")
        found = (part for part in reader.parts(_bytes_of(path), extension(path)) if part.text.strip())
        if not (parts := tuple(Part(part.text.encode(errors="replace").decode(), part.place) for part in found)):
            raise Skip("no text", "it is blank or scanned, and hsearch does no OCR")
    except Skip as skip:
        return Extracted((), skip.reason, skip.detail, skip.retry_seconds)
    except MemoryError:
        return Extracted((), "too large", f"reading it needs over {limits.size(limits.EXTRACTION_MEMORY)}")
    except Exception as error:  # Each format's parser has errors of its own.
        ours = isinstance(error, ImportError) or (isinstance(error, OSError) and error.errno)
        return Extracted((), "damaged", " ".join(str(error).split())[:200], RETRY_SECONDS if ours else None)
    return Extracted(parts)


def main() -> None:
    with suppress(ValueError):  # a lower limit is already in force, or the system has none to set
        resource.setrlimit(resource.RLIMIT_DATA, (limits.EXTRACTION_MEMORY, limits.EXTRACTION_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # Whatever a parser prints must not pass for an answer.
        for line in sys.stdin:
            print(dumps(_extract(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
