import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import typer

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import clauses_in
from hare_cli.screen import hits as screen
from hare_cli.screen.terminal import Span, count, nearby, say, write, write_json, write_named
from hare_cli.types import Answer, Hit, Mode, Order, Rewrite

from . import common, searching

_WEAK_HITS = 3  # how many of the closest are shown when nothing matched well
_MOST_COUNTED = 2000


_output = common.options_in("Output")


def query(
    context: typer.Context,
    text: Annotated[
        str | None,
        typer.Argument(
            metavar="TEXT",
            help='What to find. "A phrase" is exact, word* is a prefix, -word leaves out, and type:pdf filters.',
        ),
    ] = None,
    paths: searching.Paths = None,
    like: searching.LikeOption = None,
    limit: searching.Limit = 10,
    per_file: searching.PerFile = 3,
    mode: searching.ModeOption = "hybrid",
    rerank: Annotated[
        bool | None,
        typer.Option(help="Always, or never, read the best passages token by token. By default, where that can help."),
    ] = None,
    rewrite: Annotated[
        Rewrite | None, typer.Option(help="Have a language model that you have set up expand the query first.")
    ] = None,
    ignore_case: common.IgnoreCase = False,
    glob: searching.Globs = None,
    types: searching.Types = None,
    since: searching.Since = None,
    until: searching.Until = None,
    sort: Annotated[
        Order, _output(metavar="ORDER", help="Order the best hits by score, or by date: newest first.")
    ] = "score",
    every: Annotated[bool, _output("--all", help="Keep weak hits, which are probably no answer.")] = False,
    explain: Annotated[bool, _output(help="Show what each score is made of.")] = False,
    lines: Annotated[
        int | None, _output("--context", "-C", metavar="N", min=0, help="Show whole passages, and N lines around each.")
    ] = None,
    after: common.After = None,
    before: common.Before = None,
    files: Annotated[bool, _output("--files-with-matches", "-l", help="Print only the files.")] = False,
    counts: Annotated[
        bool, _output("--count", "-c", help="Print the files, each with how many passages match.")
    ] = False,
    null: Annotated[bool, _output("--null", "-0", help="End each path with NUL.")] = False,
    vimgrep: Annotated[bool, _output("--vimgrep", help="Print path:line:column:text.")] = False,
    open_best: Annotated[bool, _output("--open", help="Open the best hit in $EDITOR, at its line.")] = False,
    color: common.Color = "auto",
    json: common.Json = False,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    no_daemon: common.NoDaemon = False,
) -> None:
    """Find passages by meaning and by keywords."""
    if counts and (json or vimgrep or open_best):
        raise HsearchError("--count prints no hits, so it can't go with --json, --vimgrep or --open")
    around = common.ContextLines.of(lines, before, after)
    with common.opened(context, no_daemon, engine, model, dims, device) as hsearch:
        wanted, within = searching.subject_of(hsearch, text, paths or [], like)
        if wanted is None:
            raise HsearchError('say what to find, as in: hsearch query "some words"')
        search = partial(
            hsearch.search, wanted, mode=mode, globs=glob or (), types=types or (), since=since, until=until
        )
        answer = search(
            *within,
            limit=limit,
            per_file=1 if files or counts else per_file,
            context=max(around),
            sort=sort,
            explain=explain,
            rerank=rerank,
            rewrite=rewrite,
        )
        hits = [around.trimmed(hit) for hit in answer.hits]
        for_reading = not (json or files or counts or vimgrep or open_best)
        keeps_weak = every or (json and not open_best)
        kept = [hit for hit in hits if keeps_weak or not hit.weak]
        bytes_before_hits = [_bytes_before(hsearch, hit) if vimgrep else 0 for hit in kept]
        passage_counts = _count_passages(search, kept, every) if counts and kept and not files else None

    _warn(answer, text or "", mode, bool(kept), for_reading)
    if open_best and kept:
        from hare_cli.screen.opening import open_hit

        open_hit(kept[0])
    elif for_reading:
        wants_context = any(option is not None for option in (lines, before, after))
        write(screen.render(hits if kept else hits[:_WEAK_HITS], whole=wants_context))
    elif json:
        for hit in kept:
            write_json(hit)
    else:
        for hit, bytes_before in zip(kept, bytes_before_hits, strict=True):
            _write_for_a_script(hit, bytes_before, files, passage_counts, null)
    if not kept:
        raise typer.Exit(1)


def _count_passages(search: Callable[..., Answer], best: Sequence[Hit], every: bool) -> Counter[str]:
    """Count the matching passages in each file that has one of these hits. Weak ones count only with `every`."""
    found = search(*(hit.location.path for hit in best), limit=_MOST_COUNTED, per_file=_MOST_COUNTED, fresh=False).hits
    if len(found) == _MOST_COUNTED and (every or not found[-1].weak):
        say(f"only the best {_MOST_COUNTED:,} passages were counted")
    passage_counts = Counter[str]()
    for hit in found:
        if every or not hit.weak:
            passage_counts[hit.location.path] += 1 + (hit.repeats or 0)
    return passage_counts


def _bytes_before(hsearch: Hsearch, hit: Hit) -> int:
    """Count the bytes of the hit's best line that come before its passage, which can start in mid-line.

    --vimgrep needs them for its column. The line is read from the file only if there are some.
    """
    at = hit.location
    # A file's first passage, and any later line of a passage, start a line. A document's column isn't shown.
    if not hit.passage or at.extracted or at.line > at.start_line:
        return 0
    opening = hit.text.partition("\n")[0]
    near = hsearch.around(hit)
    from_best_line = near.text.split("\n", max(0, at.line - near.start_line))[-1]
    if from_best_line.startswith(opening):
        return 0
    line = hsearch.read(at.path, at.line, at.line).text
    return len(line[: max(0, line.find(opening))].encode())


def _write_for_a_script(
    hit: Hit, bytes_before: int, only_files: bool, passage_counts: Counter[str] | None, null: bool
) -> None:
    """Print a hit for -c if there are `passage_counts`, for -l if `only_files`, and otherwise for --vimgrep.

    With -c and -l, the copies of the hit's file are named too.
    """
    paths = [hit.location.path]
    if passage_counts is not None:
        paths += hit.copies
        rest = [Span(str(max(1, passage_counts[hit.location.path])))]
    elif only_files:
        paths += hit.copies
        rest = None
    else:
        rest = screen.vimgrep(hit, bytes_before)
    for path in paths:
        write_named(nearby(path), rest, null)


def _warn(answer: Answer, text: str, mode: Mode, any_kept: bool, for_reading: bool) -> None:
    """Tell the user what limits an answer: files that are behind, corrected or left-out words, and weak or no hits."""
    for sentence in answer.unknown:
        say(sentence)
    if answer.behind:
        which = nearby(answer.behind[0])
        if len(answer.behind) > 1:
            which += f" and {len(answer.behind) - 1:,} more"
        unless = "" if os.path.lexists(answer.behind[0]) else ", unless a disk is unplugged"
        say(f"the index is behind on {which}; `hsearch index` catches up{unless}")
    if answer.waiting and mode != "keyword":
        share = f"{answer.waiting:,} of {count(answer.chunks, 'passage')}"
        say(f"{share} still waiting to be encoded: until then they match only by keyword")
    for correction in answer.corrections:
        say(
            f'no file has "{correction.typed}", so searched for "{correction.searched}"; '
            "put a word in quotes to keep it as it is"
        )
    if answer.left_out:
        say(f"left out passages with {' or '.join(answer.left_out)}; put a -word in quotes to search for it")
    if not answer.hits and any(clause.kind == "phrase" for clause in clauses_in(text)):
        say("nothing matched; words in quotation marks must be there just as they are, so try without the marks")
    elif not answer.hits:
        say("nothing matched")
    elif answer.weak:
        advice = "; these are the closest" if for_reading or any_kept else "; --all gives the closest"
        say(f"nothing matched well{advice}")
