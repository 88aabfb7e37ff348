"""What hsearch refuses. docs/files.md states these for users."""

TEXT_BYTES = 2 * 10**9  # a text file, or any compressed file once expanded
DOCUMENT_BYTES = 500 * 10**6  # a PDF, a message or the like
PACKAGE_BYTES = 10**9  # the parts of an Office or EPUB file, expanded
CONTAINER_BYTES = 50 * 10**9  # a mailbox, or an archive once expanded
MEMBERS = 500_000  # of an archive or a message, with those of its members
NESTING = 6  # archives and messages, one inside the other
RECORDING_HOURS = 24
PIXELS = 250 * 10**6
# What is read of a compressed file may be this many times its size, or else this many bytes.
EXPANSION = 500
ANY_EXPANSION_BYTES = 200 * 10**6
EXTRACTION_SECONDS = 120  # for a document, a member or a scanned page
EXTRACTION_MEMORY = 3 * 10**9
QUERY_CHARACTERS = 10_000
ALTERNATIVES = 16  # searches that the ORs of one query may make
TRAINING_CHARACTERS = 50 * 10**6  # of a folder; any more is left out
PAIRS_BYTES = 200 * 10**6


def expanded(packed: int, most: int) -> int:
    """Return how many bytes may come out of a compressed file of `packed` bytes. It is never more than `most`."""
    return min(most, max(ANY_EXPANSION_BYTES, EXPANSION * packed))


def duration(seconds: float) -> str:
    """Write a length of time for a person to read, such as "40 s", "12 min" or "2.5 h"."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def size(count: float) -> str:
    """Write a number of bytes for a person to read, such as "512 bytes", "1.5 MB" or "20 MB"."""
    for unit in ("bytes", "KB", "MB"):
        if count < 1000:
            return f"{count:.1f} {unit}" if count < 10 and unit != "bytes" else f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"
