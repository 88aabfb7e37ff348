"""Deletes what was heard of recordings that no index has any longer. All the indexes of a home share those."""

from collections.abc import Collection

from hare_cli.files.paths import is_under
from hare_cli.store.tasks import HEAR
from hare_cli.text.recordings.transcripts import Heading, Transcripts

from .library import Library


def prune_transcripts(library: Library, forgotten: Collection[str] = ()) -> None:
    """Keep the transcripts that some index names, and those that are being written.

    One that starts as a waiting recording does is kept too, since that may be the same sound with new tags. After
    `forget`, which gives the `forgotten` paths, only that recording's own draft is.
    """
    if not library.home.transcripts.exists():
        return
    records = [record for store in library.stores() for record in store.files.all()]
    names = {record.progress.transcript for record in records}
    waiting = {record.path: task.opening for record in records if (task := record.task(HEAR))}
    openings = set(waiting.values())

    def is_wanted(heading: Heading, is_in_use: bool) -> bool:
        if any(is_under(heading.path, path) for path in forgotten if heading.path):
            return False
        return is_in_use or heading.path in waiting or (heading.opening in openings and not forgotten)

    Transcripts(library.home.transcripts).keep_only(names, is_wanted)
