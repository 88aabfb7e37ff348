import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated

import typer
from msgspec.structs import replace

from hare_cli.api import Hsearch, Narrowing
from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import clauses_in
from hare_cli.screen import hits as screen
from hare_cli.screen.links import links_to
from hare_cli.screen.terminal import Span, count, nearby, say, write, write_json, write_named
from hare_cli.types import Answer, Hit, Like, Mode, Order, Rewrite

from . import common, reaching, searching
from .lines import Form, lines_left, print_all

_WEAK_HITS = 3  # how many of the closest are shown when nothing matched well
_MOST_COUNTED = 2000
_FOR_HITS_ALONE = ("sort", "both", "before", "after")  # These options mean nothing to --lines.


_output = common.options_in("Output")


def query(
    context: typer.Context,
    text: Annotated[
        str | None,
        typer.Argument(
            metavar="TEXT",
            help='What to find. "A phrase" is exact, word* is a prefix, -word leaves out, a OR b takes either, '
            "and from:anna, type:pdf and the like filter.",
        ),
    ] = None,
    paths: searching.Paths = None,
    like: searching.LikeOption = None,
    regex: searching.Regex = None,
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
    both: Annotated[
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
    all_lines: Annotated[
        bool, _output("--lines", help="Print every matching line in the index as path:line:text, as grep does.")
    ] = False,
    open_best: Annotated[bool, _output("--open", help="Open the best hit at its line, its page or its time.")] = False,
    save: reaching.Save = None,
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
    if save is not None and (json or vimgrep or open_best or counts or files or all_lines):
        raise HsearchError("--save prints the paths that it writes, so it can't go with another form of output")
    wants_context = any(option is not None for option in (both, before, after))
    if all_lines and (like or open_best or any(common.was_typed(context, name) for name in _FOR_HITS_ALONE)):
        raise HsearchError("--lines ranks nothing, so it can't go with --like, --open, --sort, -C, -A or -B")
    around = common.ContextLines.of(both, before, after)
    with common.opened(context, no_daemon, engine, model, dims, device) as hsearch:
        wanted, within = searching.subject_of(hsearch, text, paths or [], like, regex)
        if wanted is None:
            raise HsearchError('say what to find, as in: hsearch query "some words"')
        options = Narrowing(globs=glob or (), types=types or (), since=since, until=until)
        words = "" if isinstance(wanted, Like) else wanted
        lines = partial(hsearch.lines, words, *within, regex=regex, ignore_case=ignore_case, **options)
        if all_lines:
            forms: dict[Form, bool] = {"files": files, "counts": counts, "json": json, "vimgrep": vimgrep}
            form: Form = next((form for form in forms if forms[form]), "lines")
            print_all(lines(), form, null, limit if common.was_typed(context, "limit") else None)
            return

        search = partial(hsearch.search, wanted, regex=regex, ignore_case=ignore_case, mode=mode, **options)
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
        for_reading = not (json or files or counts or vimgrep or open_best) and save is None
        keeps_weak = every or (json and not open_best)
        kept = [hit for hit in hits if keeps_weak or not hit.weak]
        _warn(answer, words, mode, bool(kept), for_reading)
        rest = f"at least {count(answer.more, 'more hit')}: see -n and --per-file" if answer.more else None

        if (open_best or save is not None) and not every:
            kept = _as_remembered(kept, answer, open_best)
        if open_best:
            rest = None
            if kept:
                reaching.open_and_tell(hsearch, kept[0])
        elif save is not None:
            if not reaching.save_all(hsearch, kept, save, null):
                raise typer.Exit(2)
        elif for_reading:
            shown = hits if kept else hits[:_WEAK_HITS]
            write(screen.render(shown, wants_context, links_to(hsearch, [hit.location for hit in shown])))
            if answer.more <= sum(hit.more or 0 for hit in shown):  # Each file has told of its own.
                rest = None
        elif json:
            for hit in kept:
                write_json(hit)
        elif files or counts:
            _write_files(kept, _count_passages(search, kept, every) if kept and not files else None, null)
            in_other_files = answer.more - sum(hit.more or 0 for hit in kept)
            rest = (
                f"at least {count(in_other_files, 'more hit')} in other files: see -n" if in_other_files > 0 else None
            )
        else:
            printed = _write_for_vim(hsearch, kept, null)
            if any(hit.exact for hit in kept) and not like:
                rest = lines_left(lines(fresh=False), printed) or rest
    if rest:
        sys.stdout.flush()
        say(rest)
    if not kept:
        raise typer.Exit(1)


def _as_remembered(hits: list[Hit], answer: Answer, only_the_best: bool) -> list[Hit]:
    """Keep the hits that may be opened or saved unseen, and say if that leaves out some that miss a preference.

    The best hit is worth opening even if it misses one, unless nothing in the index meets them all.
    """
    if only_the_best and all(words.is_met for words in answer.understood):
        return hits
    fitting = [hit for hit in hits if hit.fits is not False]
    if len(fitting) < len(hits):
        say(
            f"passed over {count(len(hits) - len(fitting), 'hit')} with another kind, person, folder or time: see --all"
        )
    return fitting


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


def _write_for_vim(hsearch: Hsearch, hits: Sequence[Hit], null: bool) -> int:
    """Print each hit's best line, or all that have the query's phrase, code or regex. Return how many were printed."""
    printed: set[tuple[str, int]] = set()
    for hit in hits:
        for on_a_line in _at_each_line(hit):
            at = on_a_line.location
            if not hit.exact or (at.path, at.line) not in printed:
                printed.add((at.path, at.line))
                write_named(nearby(at.path), screen.vimgrep(on_a_line, _bytes_before(hsearch, on_a_line)), null)
    return len(printed)


def _at_each_line(hit: Hit) -> Iterator[Hit]:
    """Yield a hit with its focus on each exact match in turn, or as it is if it has none."""
    if not hit.exact:
        yield hit
    for start, _ in hit.exact or ():
        at = hit.location
        line = at.start_line + hit.text.count("\n", 0, start)
        member_line = at.member_line and at.member_line + line - at.line
        yield replace(hit, focus=start, location=replace(at, line=line, member_line=member_line))


def _write_files(hits: Sequence[Hit], passage_counts: Counter[str] | None, null: bool) -> None:
    """Print each hit's file and its copies: for -c if there are `passage_counts`, and otherwise for -l."""
    for hit in hits:
        rest = None if passage_counts is None else [Span(str(max(1, passage_counts[hit.location.path])))]
        for path in (hit.location.path, *hit.copies):
            write_named(nearby(path), rest, null)


def _warn(answer: Answer, text: str, mode: Mode, any_kept: bool, for_reading: bool) -> None:
    """Tell the user what limits an answer: files that are behind, corrected or left-out words, and weak or no hits."""
    searching.say_what_is_lacking(answer.unknown, answer.behind)
    if answer.understood:
        say(screen.as_understood(answer.understood))
    if answer.waiting and mode != "keyword":
        share = f"{answer.waiting:,} of {count(answer.chunks, 'passage')}"
        say(f"{share} still waiting to be encoded: until `hsearch index` has done that, they match only by keyword")
    for correction in answer.corrections:
        say(
            f'no file has "{correction.typed}", so searched for "{correction.searched}"; '
            "put a word in quotes to keep it as it is"
        )
    if answer.left_out:
        say(
            f"left out passages with {' or '.join(answer.left_out)}; to search for the dash too, put the word in quotes"
        )
    if not answer.hits and any(clause.kind == "phrase" for clause in clauses_in(text)):
        say("nothing matched; words in quotation marks must be there just as they are, so try without the marks")
    elif not answer.hits:
        say("nothing matched")
    elif answer.weak:
        advice = "; these are the closest" if for_reading or any_kept else "; --all gives the closest"
        say(f"nothing matched well{advice}")
