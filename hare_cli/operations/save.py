"""Writes files, messages, attachments and members to a folder that the user has named.

- A file, an attachment or a member: Its own name and bytes. A compressed one stays compressed.
- A message in an mbox, a Maildir or an `.emlx`: `2026-03-04 Subject.eml`, without what the mail program put around it.
- A bundle of Pages, Keynote or Numbers: One zip of its folder, under the folder's name.
- An object or a picture in a document: The file that was embedded, without Office's wrapping.
- An attached message: An `.eml` with the bytes that were sent.
- A contact, or an entry of a calendar: `Ann Lee.vcf` or `2026-03-04 Title.ics`, with only that entry. Outlook's are
  converted to these.
- An Outlook message or note: An `.eml` with its people, date, subject, bodies and attachments. Outlook's other
  properties are lost.

- Nothing is overwritten, and no link is followed: a second `bill.pdf` becomes `bill (2).pdf`. Only you can read a saved
  file, and none is executable.
- A name loses its folders, its invisible characters, any leading dash, dot or tilde, and what Windows forbids. It is
  cut to 200 bytes.
- Only what is indexed can be saved. It has its real bytes, so secrets are not masked.
- If a mailbox or an archive has changed so that the thing has moved, hsearch refuses. Run `hsearch index`, and search
  again.
"""

import os
from pathlib import Path

from hare_cli.errors import HsearchError, explain
from hare_cli.system.job import Job
from hare_cli.system.new_files import draft_in, name_draft

from .calls import SaveCall, Saved
from .library import Library
from .things import Thing, Things


def save(library: Library, call: SaveCall, job: Job) -> list[Saved]:
    """Save the thing that each location is in, once however many are in it. One that fails stops no other."""
    things = Things(library.find(call.choice, job), job)
    folder = Path(call.folder)
    if os.path.lexists(folder) and not folder.is_dir():
        raise HsearchError(f"can't save in {folder}, which is not a folder")
    outcomes = []
    done: dict[object, Saved] = {}
    for number, thing in enumerate(things.find(call.wanted)):
        job.progress("saving", number, len(call.wanted), "files")
        if isinstance(thing, HsearchError):
            outcomes.append(Saved(failure=str(thing)))
            continue
        if thing.identity not in done:
            done[thing.identity] = _save_one(things, thing, folder)
        outcomes.append(done[thing.identity])
    job.progress("saving", len(call.wanted), len(call.wanted), "files")
    return outcomes


def _save_one(things: Things, thing: Thing, folder: Path) -> Saved:
    """Write one thing. Nothing appears under its name until all of it is there."""
    name = thing.name(to_open=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It may come from private mail, so only its owner can read it. It is never executable.
        with draft_in(folder, 0o600) as (draft, file):
            things.write(thing, thing.form(to_open=False), file)
            return Saved(path=str(name_draft(draft, name)))
    except HsearchError as error:
        return Saved(failure=str(error))
    except OSError as error:
        is_of_the_source = error.filename == thing.record.path
        return Saved(failure=explain(error) if is_of_the_source else f"can't write {folder / name}: {error.strerror}")
