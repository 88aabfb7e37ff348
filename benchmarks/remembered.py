"""Asks for things as people remember them: by sender, recipient, kind, folder and rough time.

    python benchmarks/remembered.py HOME development --work FOLDER

The questions are over a made-up mailbox and notes, and over the files in HOME/docs. They and their labels are
model-written, and were written before hsearch understood such questions. `development` is for working with.
`held_out` is for the final figure, so its misses aren't shown. The mail is dated back from today, so figures
may differ a little from one day to the next.

A rank counts hits. For an attachment only the attachment is right, and not the message that carried it.
For a message, its attachment is right too.
"""

import hashlib
import random
import shutil
from datetime import date, timedelta
from pathlib import Path

import remembered_development
import remembered_held_out
from common import emptied, main, report, seconds, using
from mailbox_maker import saving
from mailbox_maker.things import Place
from mailbox_maker.world import World

SETS = {"development": remembered_development, "held_out": remembered_held_out}

# When the files that are about some day were saved. The vault's were all touched by a later sync.
SYNCED = date(2025, 11, 23)
SAVED = {
    "Documents/Car/Garage/invoice 2023.txt": "2023-09-12",
    "Documents/Car/Garage/invoice 2024.txt": "2024-09-10",
    "Documents/Car/Garage/invoice 2025.txt": "2025-09-09",
    "Documents/Car/Insurance schedule 2025.html": "2025-09-15",
    "Documents/Flat/Move-in inventory.csv": "2023-07-01",
    "Documents/Flat/Tenancy agreement 2023.txt": "2023-06-20",
    "Documents/Flat/meter readings.csv": "2025-10-01",
    "Documents/Leipzig/Abrechnung 2020.txt": "2021-04-12",
    "Documents/Leipzig/Fernlicht.txt": "2021-08-31",
    "Documents/Leipzig/Kündigung Wohnung.txt": "2021-05-25",
    "Documents/Letters/PCN appeal.txt": "2025-04-08",
    "Documents/Letters/damp letter FINAL.txt": "2025-02-10",
    "Documents/Letters/damp letter draft.txt": "2025-01-21",
    "Documents/Letters/damp letter v2.txt": "2025-01-23",
    "Documents/Money/Tax/2023-24/summary.txt": "2024-12-05",
    "Documents/Money/Tax/2024-25/summary.txt": "2025-10-12",
    "Documents/Vet/invoice 2024-02.txt": "2024-02-10",
    "Documents/Vet/invoice 2024-08.txt": "2024-08-14",
    "Documents/Vet/invoice 2025-08.txt": "2025-08-20",
    "Documents/Work/Offer letter.txt": "2021-08-16",
    "Videos/pynorth-2025.srt": "2025-09-27",
}


def development(data, work):
    measure("development", data, work, show_misses=True)


def held_out(data, work):
    measure("held_out", data, work, show_misses=False)


def measure(name, data, work, show_misses):
    world, sets = planned(date.today())
    folder = work / "remembered"
    write_unless_current(world, data, folder)
    files = folder / "files"
    places = saving.places(world)

    ranks = {}
    with using(folder / "home") as client:
        report("Indexing", f"{seconds(client.index, files):.0f} s")
        for group, questions in sets[name].items():
            ranks[group] = [
                ask(client, files, question.text, places.get(question.answer, question.answer), show_misses)
                for question in questions
            ]
    for group, its_ranks in ranks.items():
        report_ranks(f"{name}, {group}", its_ranks)
    report_ranks(name, [rank for its_ranks in ranks.values() for rank in its_ranks])


def planned(today):
    """Return the world, and each set's questions by group. Both sets plant in it, whichever is to be asked."""
    world = World(today)
    sets = {name: module.questions(world) for name, module in SETS.items()}
    world.finish([question for groups in sets.values() for group in groups.values() for question in group])
    return world, sets


def write_unless_current(world, data, folder):
    """Write the files and drop the index, unless they were made today, by this code and from this data."""
    here = Path(__file__).parent
    sources = sorted([*here.glob("remembered*.py"), *here.glob("mailbox_maker/*.py")])
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    made = f"{world.calendar.today} {digest} {data.resolve()}"
    stamp = folder / "made.txt"
    if stamp.exists() and stamp.read_text() == made:
        return
    emptied(folder)
    copy_docs(data / "docs", folder / "files")
    saving.write(world, folder / "files")
    stamp.write_text(made)


def copy_docs(docs, files):
    for source in filter(Path.is_file, docs.rglob("*")):
        name = source.relative_to(docs).as_posix()
        (files / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, files / name)
        saving.set_modified(files / name, day_saved(name))


def day_saved(name):
    if name in SAVED:
        return date.fromisoformat(SAVED[name])
    if name.startswith(("vault/", "Mail/")):
        return SYNCED
    return SYNCED - timedelta(random.Random(name).randrange(900))


def ask(client, files, text, right, show_misses):
    """Return the rank of the right thing, or None if it isn't among the hits."""
    locations = [hit.location for hit in client.search(text).hits]
    found = [Place(Path(location.path).relative_to(files).as_posix(), location.member) for location in locations]
    rank = next((rank for rank, place in enumerate(found, 1) if is_within(place, right)), None)
    if show_misses and rank != 1:
        first = "nothing"
        if found:
            first = describe(found[0])
            if locations[0].sender:
                first += f" ({locations[0].sender}, {locations[0].date}, {locations[0].subject!r})"
        print(f"{text!r}: {f'rank {rank}' if rank else 'not listed'}")
        print(f"    wanted {describe(right)}\n    first  {first}", flush=True)
    return rank


def is_within(place, right):
    if place.path != right.path:
        return False
    return right.member is None or f"{place.member}/".startswith(f"{right.member}/")


def describe(place):
    return f"{place.path}  {place.member}" if place.member else place.path


def report_ranks(what, ranks):
    in_top_five = [rank for rank in ranks if rank and rank <= 5]
    report(what, f"first for {ranks.count(1)} of {len(ranks)}", f"in the top five for {len(in_top_five)}")


if __name__ == "__main__":
    main(__doc__, [development, held_out], "a folder with one person's files in docs/")
