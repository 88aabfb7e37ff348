"""What `index`, `tail` and `status` have to say."""

from collections.abc import Iterator

from hare_cli.system.extras import command_for_media
from hare_cli.system.limits import duration, size
from hare_cli.types import Built, Counts, Growth, PathStatus, Status, Summary

from .terminal import Line, Span, count, nearby, safe

_LISTED_SKIPS = 40


def _reasons(skipped: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())


def indexed(summary: Summary, in_full: bool = True) -> Iterator[str]:
    """Yield the lines that sum up an indexing run. Unless `in_full`, only what changed is told."""
    kinds = {
        "added": summary.files_added,
        "updated": summary.files_updated,
        "resumed": summary.files_resumed,
        "removed": summary.files_removed,
    }
    if in_full:
        kinds["unchanged"] = summary.files_unchanged
    changes: list[str] = []
    for kind, number in kinds.items():
        if number:
            amount = f"{number:,}" if changes else count(number, "file")  # Only the first says "files".
            changes.append(f"{amount} {kind}")
    files = ", ".join(changes)
    encoded = f"; {count(summary.chunks_encoded, 'passage')} encoded" if summary.chunks_encoded else ""
    yield (files or "no files to index") + encoded
    if in_full:
        if summary.files_skipped:
            yield f"skipped {_reasons(summary.skipped)}: `hsearch status PATH` says which and why"
        lacking = summary.skipped.get("needs the media extra")
        if lacking:
            yield f"to read recordings and HEIC pictures ({lacking:,} here), run: {command_for_media()}"
        for path, why in summary.unreachable.items():
            yield f"can't reach {nearby(path)} ({why}): what is indexed of it is kept until you `forget` it"


def tailed(file: Growth) -> str:
    """Return the line that says what `tail` found new in one file."""
    name = nearby(file.path)
    if file.skipped:
        return f"{name}: skipped ({file.skipped})"
    if not file.exists:
        return f"{name}: waiting for it to appear"
    new = f"indexed {size(file.new_bytes)}" if file.new_bytes else "nothing new"
    if file.rewritten:
        new = f"its earlier text changed, so it was read again; {new}"
    resumed = f"resumed past {size(file.resumed_bytes)}, " if file.resumed_bytes else ""
    return f"{name}: {resumed}{new} ({count(file.lines, 'line')} in all)"


def _row(label: str, value: str, link: str | None = None) -> Line:
    """Build one row of a status report: a bold label, and a value that may link to a path."""
    return [Span(f"{label:<12}", "bold"), Span(safe(value), link=link)]


def _count_rows(status: Counts) -> Iterator[Line]:
    """Yield a status row for each count that isn't zero, and for each path that can't be reached."""
    if status.files:
        held = f"{count(status.files, 'file')}, {count(status.chunks, 'passage')}"
        if status.text_bytes:  # Pictures and recordings don't count towards it.
            held += f", {size(status.text_bytes)}"
        yield _row("Indexed", held)
    if status.chunks_waiting:
        yield _row("Waiting", f"{count(status.chunks_waiting, 'passage')} to encode; keyword search has them")
    if status.files_generated:
        generated = f"{count(status.chunks_generated, 'passage')} in {count(status.files_generated, 'file')}"
        yield _row("Generated", f"{generated}: found by name and keyword, and not encoded")
    if status.pages_waiting:
        yield _row(
            "Scans", f"{count(status.pages_waiting, 'page')} for OCR to read, unless the settings have ocr = false"
        )
    if status.recordings_waiting:
        recordings = f"{count(status.recordings_waiting, 'recording')} ({duration(status.seconds_waiting)})"
        yield _row("Sound", f"{recordings} to transcribe, unless the settings have transcribe = false")
    if status.pictures_seen or status.pictures_waiting:
        to_come = f", and {status.pictures_waiting:,} to look at" if status.pictures_waiting else ""
        yield _row("Pictures", f"{status.pictures_seen:,} found by what they show{to_come}")
    if status.files_behind:
        yield _row("Behind", f"{count(status.files_behind, 'file')} changed since the last `hsearch index`")
    for path, why in status.unreachable.items():
        yield _row("Unreachable", f"{path}: {why}")


def _engine(index: Built) -> str:
    return " ".join(filter(None, (index.engine, index.model, f"({index.dims} dimensions)")))


def status(answer: Status | PathStatus) -> Iterator[Line]:
    return _overview(answer) if isinstance(answer, Status) else _path_report(answer)


def service(state: str, unit: str, log: str, latest: list[str]) -> Iterator[Line]:
    yield _row("State", state)
    yield _row("File", unit, unit)
    yield _row("Log", log, log)
    yield from (_row("", line) for line in latest)


def _overview(status: Status) -> Iterator[Line]:
    """Yield the rows of `hsearch status` for the whole index."""
    yield _row("Engine", _engine(status.index))
    listed = {
        "Folders": status.folders,
        "Files": status.named_files,
        "Unmasked": status.with_secrets,
        "Forgotten": status.forgotten,
    }
    for label, paths in listed.items():
        for n, path in enumerate(paths):
            yield _row(label if n == 0 else "", path, path)
    for n, (path, globs) in enumerate(status.excludes.items()):
        yield _row("Excluded" if n == 0 else "", f"{' '.join(globs)} in {path}")
    yield from _count_rows(status.counts)
    if status.counts.files_skipped:
        yield _row("Skipped", f"{_reasons(status.counts.skipped)}; `hsearch status FOLDER` lists them")
    disk = f"{size(status.index.disk_bytes)} in {status.home}, of which saved states are {size(status.state_bytes)}"
    yield _row("Disk", disk)
    for other in status.other_indexes:
        yield _row("Also built", f"{_engine(other)}, {size(other.disk_bytes)}")


def _path_report(status: PathStatus) -> Iterator[Line]:
    """Yield the rows of `hsearch status PATH`: its state, its counts, and what under it was skipped."""
    yield _row("Path", status.path, status.path)
    reason = f" ({status.reason})" if status.reason else ""
    yield _row("State", status.state + reason + (f": {status.detail}" if status.detail else ""))
    if status.state == "skipped" and len(status.skipped_paths) <= 1:
        return
    yield from _count_rows(status.counts)
    if status.encoding:
        yield _row("Read as", f"{status.encoding}, {count(status.lines or 0, 'line')}")
    # The rarer a reason, the more likely it is a surprise.
    skips = sorted(status.skipped_paths, key=lambda skip: status.counts.skipped[skip.reason])
    for n, skip in enumerate(skips[:_LISTED_SKIPS]):
        name = skip.path.removeprefix(status.path + "/")
        yield _row("Skipped" if n == 0 else "", f"{name} ({skip.reason}): {skip.detail}")
    unlisted = status.counts.files_skipped - min(len(skips), _LISTED_SKIPS)
    if unlisted > 0:
        advice = ": --json lists them" if len(skips) > _LISTED_SKIPS else ""
        yield _row("", f"and {unlisted:,} more{advice}")
