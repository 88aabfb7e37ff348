"""What hsearch refuses. docs/files.md states these for users."""

TEXT_BYTES = 2 * 10**9  # a text file, or a .gz file once expanded
DOCUMENT_BYTES = 500 * 10**6  # a PDF or the like
ARCHIVE_BYTES = 10**9  # the parts of an Office or EPUB file, expanded
EXTRACTION_SECONDS = 120
EXTRACTION_MEMORY = 3 * 10**9
QUERY_CHARACTERS = 10_000
TRAINING_CHARACTERS = 50 * 10**6  # of a folder; any more is left out
PAIRS_BYTES = 200 * 10**6


def size(count: float) -> str:
    for unit in ("bytes", "KB", "MB"):
        if count < 1000:
            return f"{count:.1f} {unit}" if count < 10 and unit != "bytes" else f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"
