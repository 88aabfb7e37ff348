"""Finds photographs by descriptions: alone, and among a home's documents, whose own questions must not suffer.

The photographs' folder has docs/ and questions.jsonl. Each question has a `query`, the right `files`, and the name of
its `set`. With no files, its subject is in no photograph.
"""

import argparse
import time
from pathlib import Path

import common
import folders

from hare_cli.operations.calls import IndexCall
from hare_cli.operations.perform import perform
from hare_cli.system.job import Job


def ask_for_photographs(name, folder, questions, verbose):
    first = present = refused = absent = 0
    for question in questions:
        hits = folder.ask(question["query"]).hits
        if question["files"]:
            is_right = bool(hits) and Path(hits[0].location.path).name in question["files"]
            first += is_right
            present += 1
        else:
            is_right = not any(hit.seen and not hit.weak for hit in hits)
            refused += is_right
            absent += 1
        if verbose and not is_right:
            print(f"  {question['query']} -> {hits and (Path(hits[0].location.path).name, hits[0].score)}")
    common.report(name, f"first {first}/{present}", f"absent, and none shown {refused}/{absent}")


def add_photographs(folder, photographs):
    started = time.perf_counter()
    summary = perform(folder.library, IndexCall(paths=(str(photographs),), pictures=True), Job())
    return (time.perf_counter() - started) / max(1, summary.files_added + summary.files_updated)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("set", help="which questions to ask")
    parser.add_argument("corpus", type=Path, help="as for folders.py")
    parser.add_argument("folders", nargs="*", type=Path, help="besides those in benchmarks/homes")
    parser.add_argument("--verbose", action="store_true", help="list the descriptions that fail")
    parser.add_argument("--work", type=Path, help="keep the indexes here between runs")
    arguments = parser.parse_args()
    pictures = arguments.photographs.resolve() / "docs"
    questions = [
        question
        for question in common.json_lines(arguments.photographs / "questions.jsonl")
        if question["set"] == arguments.set
    ]
    with common.work_folder(arguments.work) as work:
        alone = folders.Folder("photographs", common.emptied(work / "nothing"), [], work)
        common.report("Reading, OCR and looking", f"{add_photographs(alone, pictures):.2f} s a picture")
        ask_for_photographs("Alone", alone, questions, arguments.verbose)
        for source in (*folders.OWN, *arguments.folders):
            home = folders.home(source, arguments.corpus, work)
            folders.measure(home, False)
            # The photographs' index is copied, since looking at them again would take minutes.
            both = folders.Folder(f"{home.name} and photographs", home.docs, home.questions, work, copy_of=alone)
            folders.measure(both, False)
            ask_for_photographs(f"Among {home.name}'s files", both, questions, arguments.verbose)


if __name__ == "__main__":
    main()
