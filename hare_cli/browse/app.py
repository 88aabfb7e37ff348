"""The screen's layout and keys."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, get_args

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import Callback
from textual.widgets import Static

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError, explain
from hare_cli.screen.hits import envelope_of, place_of
from hare_cli.screen.opening import open_hit
from hare_cli.screen.terminal import homely, safe, safe_text
from hare_cli.types import Answer, Event, Facets, Hit, Like, Mode, Note, Pulse

from .asking import PAGE, Asking
from .errands import Errands
from .narrowing import NARROWINGS
from .picker import Picker
from .preview import PreviewRows, lay_out
from .rows import HitList, Preview, ending
from .status_line import IndexingLine, describe_answer
from .text_field import TextField

_PULSE_SECONDS = 0.25
_PAUSE_SECONDS = 0.4  # Once the hits have stood this long, the search is refined.
_AFTER_A_FAILURE_SECONDS = 5.0
_PROMPT = "Type what to find, in your own words"
_LINES = ("mode", "filters", "title", "said", "indexing", "keys")
_ROWS_ABOVE = 0.3  # the share of the preview that is before the hit's best line


class Browser(App[str]):
    """The search screen. Its `run` gives the path that was picked, if one was."""

    CSS = """
    Horizontal { height: 1; }
    Static { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #prompt, #mode, #indexing { width: auto; padding: 0 1; }
    Horizontal > TextField, #said { width: 1fr; }
    #status, #said { height: auto; max-height: 3; text-wrap: wrap; }
    #filters, #said, #title, #keys { padding-left: 1; }
    #panes { height: 1fr; border-top: solid $secondary; border-bottom: solid $secondary; }
    #hits { width: 2fr; max-width: 70; }
    #right { width: 3fr; border-left: solid $secondary; }
    #preview { height: 1fr; }
    """
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,ctrl+p", "move(-1)"),
        Binding("down,ctrl+n", "move(1)"),
        Binding("ctrl+r", "next_mode"),
        Binding("ctrl+l", "like"),
        Binding("escape", "leave"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("ctrl+t", "narrow('type')", priority=True),
        Binding("ctrl+f", "narrow('folder')", priority=True),
        Binding("ctrl+d", "narrow('date')", priority=True),
        Binding("ctrl+c,ctrl+q", "interrupt", priority=True),
    ]

    def __init__(self, connect: Callable[..., Hsearch], asking: Asking, picks: bool = False) -> None:
        """Build the screen for a first search, `asking`.

        If it `picks`, Enter returns the hit's path, and else opens it.
        """
        super().__init__()
        self.theme = "ansi-dark"
        self.status = 1 if picks else 0  # The exit status stays 1 until something is picked.
        self.asking = asking  # what is wanted now
        self.answered = Asking(limit=0)  # what the hits in view are for
        self._hsearch = connect(on_event=partial(self._on_screen_thread, self._hear))
        self._picks = picks
        self._searches = Errands(  # Searches and previews run on other threads, and only the latest counts.
            lambda search: search.answer(self._hsearch), partial(self._on_screen_thread, self._show_answer)
        )
        self._previews = Errands(self._lay_out, partial(self._on_screen_thread, self._show_preview))
        self._indexing = IndexingLine()
        self._facets = Facets({}, {})  # the index's file types and folders, for the pickers
        self._ended = threading.Event()  # set once the screen has closed
        self._once_answered: list[Callable[[], None]] = []  # actions that wait for the latest search's answer
        self._previewed: object = None  # the place in view in the preview
        self._notes: list[str] = []  # messages that have come since the last answer
        self._words = TextField(_PROMPT)
        self.hits = HitList("hits")
        self.preview = Preview("preview")
        self._lines = {name: Static(id=name, markup=False) for name in _LINES}

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(Text("›", "bold cyan"), id="prompt"), self._words, self._lines["mode"])
        yield self._lines["filters"]
        yield Horizontal(self.hits, Vertical(self._lines["title"], self.preview, id="right"), id="panes")
        yield Horizontal(self._lines["said"], self._lines["indexing"], id="status")
        yield self._lines["keys"]

    def on_mount(self) -> None:
        """Fill in the first query, search for it, and start the thread that watches the index for changes."""
        self._lines["indexing"].update(self._indexing.line())
        self._words.insert_text_at_cursor(safe_text(self.asking.text))
        self._ask(replace(self.asking, text=self._words.value))
        threading.Thread(target=self._poll_index, daemon=True).start()

    def on_unmount(self) -> None:
        self._ended.set()

    def on_preview_resized(self) -> None:
        self._order_preview()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Allow a key's action unless a picker is open. Ctrl-C always works."""
        return action == "interrupt" or not isinstance(self.screen, Picker)

    # What the user does

    def on_input_changed(self) -> None:
        """Start a new search if the typed text differs from that of the current one."""
        text = self._words.value
        expected = "" if self.asking.like else self.asking.text  # A search for similar passages leaves the field empty.
        if text != expected:
            self._ask(replace(self.asking, text=text, like=None, limit=PAGE))

    def on_input_submitted(self) -> None:
        self.action_accept()

    def on_hit_list_clicked(self, event: HitList.Clicked) -> None:
        self.action_move(event.number - self.hits.number)
        if event.is_double:
            self.action_accept()

    def action_move(self, step: int) -> None:
        """Move the cursor by `step` hits, and ask for another page of hits on reaching the last."""
        if self._defer_until_answered(partial(self.action_move, step)):
            return
        self.hits.list(self.hits.hits, self.hits.number + step)
        self._order_preview()
        if self.hits.number + 1 == self.asking.limit:
            self._ask(replace(self.asking, limit=self.asking.limit + PAGE))

    def action_page(self, step: int) -> None:
        self.preview.scroll_relative(y=step * (self.preview.size.height - 2), animate=False, force=True)

    def action_accept(self) -> None:
        """Exit with the chosen hit's path if the screen is picking one, and otherwise open the hit."""
        if self._defer_until_answered(self.action_accept):
            return
        hit = self.hits.chosen
        if not hit:
            return
        if self._picks:
            self.status = 0
            self.exit(hit.location.path)
            return
        with nullcontext() if self.is_headless else self.suspend():
            try:
                open_hit(hit)
            except HsearchError as error:
                self._show_error(error)

    def action_next_mode(self) -> None:
        modes = get_args(Mode)
        following = (modes.index(self.asking.mode) + 1) % len(modes)
        self._ask(replace(self.asking, mode=modes[following]))

    def action_narrow(self, how: str) -> None:
        """Open a list from which to filter the search. `how` is "type", "folder" or "date".

        The choices come from the facets, which are the index's file types and folders. The list opens with those that
        are known, and is refreshed when the latest have been fetched.
        """
        narrowing = NARROWINGS[how]
        hits = self.hits.hits
        picker = Picker(narrowing.title, narrowing.hint, narrowing.choices(self._facets, hits))

        def offer(_: None, facets: Facets | Exception) -> None:
            if isinstance(facets, Facets) and facets != self._facets and self.screen is picker:
                self._facets = facets
                picker.offer(narrowing.choices(facets, hits))

        def chosen(value: str | None) -> None:
            if value is not None:
                self._ask(replace(narrowing.apply(self.asking, value), limit=PAGE))

        self.push_screen(picker, chosen)
        Errands[None, Facets](lambda _: self._hsearch.facets(), partial(self._on_screen_thread, offer)).order(None)

    def action_like(self) -> None:
        """Search for passages like the chosen hit."""
        if self._defer_until_answered(self.action_like):
            return
        hit = self.hits.chosen
        if hit:
            self._words.clear()
            like = Like(hit.location.path, None if hit.unread else hit.location.line)
            self._ask(replace(self.asking, like=like, limit=PAGE))

    def action_leave(self) -> None:
        """Go back from similar passages to the words that led to them, or else quit."""
        if self.asking.like and self.asking.text:
            self._words.insert_text_at_cursor(self.asking.text)
            self._ask(replace(self.asking, like=None, limit=PAGE))
        else:
            self.exit()

    def action_interrupt(self) -> None:
        self.status = 130
        self.exit()

    def _defer_until_answered(self, action: Callable[[], None]) -> bool:
        """Keep the action for later and return True if the latest search has no answer yet. Otherwise return False.

        A key that is pressed early is meant for that answer, and not for the hits in view.
        """
        self.on_input_changed()
        is_early = not self._is_answered(self.asking)
        if is_early:
            self._once_answered.append(action)
        return is_early

    def _is_answered(self, asking: Asking) -> bool:
        """Say whether the hits in view are for this search, however many it asks for."""
        return replace(self.answered, limit=asking.limit, is_refined=asking.is_refined) == asking

    # What comes of it

    def _ask(self, asking: Asking) -> None:
        """Start this search in the background, and show its mode, its filters and the keys that apply."""
        if not self._is_answered(asking):  # A new search shows its first ranking at once.
            asking = replace(asking, is_refined=False)
        self.asking = asking
        self._searches.order(asking)
        self._words.placeholder = _describe_example(asking.like) if asking.like else _PROMPT
        self._set_line("mode", Text(asking.mode, "cyan"))
        self._set_line("filters", Text(safe("  ·  ".join(asking.narrowed)), "cyan"))
        self._set_line("keys", _footer(self._picks, can_go_back=bool(asking.like and asking.text)))
        self._lines["filters"].display = bool(asking.narrowed)

    def _show_answer(self, asking: Asking, answer: Answer | Exception | None) -> None:
        """List a search's hits or show its error, and then run the actions that were waiting for it."""
        hits = answer.hits if isinstance(answer, Answer) else ()
        chosen = self.hits.chosen
        if asking.is_refined and not self._take_refinement(asking, hits):
            return
        number = 0
        if chosen and self.hits.number and self._is_answered(asking):
            # The same search was run again, so the cursor stays with the hit that the user moved it to.
            number = next((n for n, hit in enumerate(hits) if _is_same(hit, chosen)), self.hits.number)
        self.answered = asking
        last_note = self._notes[-1:]  # the latest message that came during the search, if any
        self._notes = []
        self.hits.list(hits, number)
        if isinstance(answer, Exception):
            self._show_error(answer)
        else:
            self._set_line("said", describe_answer(answer, asking, last_note) if answer else Text())
        self._order_preview()
        if hits and not asking.is_refined and asking.mode == "hybrid":
            self.set_timer(_PAUSE_SECONDS, partial(self._refine, asking))
        actions = self._once_answered
        self._once_answered = []
        for action in actions:
            action()

    def _take_refinement(self, asking: Asking, hits: tuple[Hit, ...]) -> bool:
        """Say whether a refined answer must be drawn. One that changes no hit is only noted."""
        if not self._is_answered(self.asking):  # The user has gone on to another search.
            return False
        if not self.answered.is_refined and hits == tuple(self.hits.hits):
            self.answered = asking
            return False
        return True

    def _refine(self, asking: Asking) -> None:
        """Run a search again with close reading, unless the user has gone on to another."""
        if asking == self.asking:
            self._ask(replace(asking, is_refined=True))

    def _order_preview(self) -> None:
        self._previews.order((self.hits.chosen, self.preview.size.width))

    def _lay_out(self, order: tuple[Hit | None, int]) -> PreviewRows:
        """Fetch the text around a hit, and lay it out as the preview's rows at the given width.

        With no hit there are no rows. A hit that is `unread` was found by its file's name, and has no text to fetch.
        """
        hit, width = order
        if not hit:
            return PreviewRows([], 0)
        around = None if hit.unread else self._hsearch.around(hit)
        return lay_out(hit, around, width)

    def _show_preview(self, order: tuple[Hit | None, int], preview: PreviewRows | Exception) -> None:
        """Show a preview that has been laid out. Scroll to the hit's best line, unless it is the same hit again."""
        hit, width = order
        if isinstance(preview, Exception):
            self._show_error(preview)
            preview = PreviewRows([], 0)
        place = (hit.location, preview.focus) if hit else None  # While this is the same, the user's scrolling is kept.
        top = max(0, preview.focus - int(_ROWS_ABOVE * self.preview.size.height))
        self.preview.show(preview.rows, None if place == self._previewed else top)
        self._previewed = place
        self._set_line("title", _title(hit, width - 1) if hit else Text())

    def _poll_index(self) -> None:
        """Ask how far indexing has got, and show it or the error, again and again until the screen closes.

        With no resident process each poll walks the folders, so a slow one earns a longer wait.
        """
        wait = 0.0
        while not self._ended.wait(wait):
            started = time.monotonic()
            try:
                self._on_screen_thread(self._show_pulse, self._hsearch.pulse())
                wait = min(_AFTER_A_FAILURE_SECONDS, max(_PULSE_SECONDS, time.monotonic() - started))
            except Exception as error:
                self._on_screen_thread(self._show_error, error)
                wait = _AFTER_A_FAILURE_SECONDS

    def _show_pulse(self, pulse: Pulse) -> None:
        """Show how far indexing has got, and search again if the index may have changed."""
        if self._indexing.hear(pulse):
            self._searches.order(self.asking)
        self._set_line("indexing", self._indexing.line())

    def _hear(self, event: Event) -> None:
        if isinstance(event, Note):
            self._notes.append(event.text)
            self._set_line("said", Text(safe(event.text)))

    def _show_error(self, error: Exception) -> None:
        self._set_line("said", Text(safe(explain(error)), "red"))

    def _set_line(self, name: str, text: Text) -> None:
        """Change a line's text. The screen is laid out again only if the line takes its size from that text."""
        line = self._lines[name]
        if line.content != text:
            may_wrap = name == "said" and (line.size.height > 1 or text.cell_len > line.size.width)
            line.update(text, layout=may_wrap or name in ("mode", "indexing"))

    def _on_screen_thread(self, handler: Callable[..., None], *arguments: Any) -> None:
        """Have the handler called on the screen's thread. Any thread may call this."""
        if not self._ended.is_set():
            self.post_message(Callback(partial(handler, *arguments)))


def _is_same(one: Hit, other: Hit) -> bool:
    is_same_passage = (one.location.path, one.passage) == (other.location.path, other.passage)
    # A log's passage has many records, and each can be a hit.
    return is_same_passage and one.location.start_line == other.location.start_line


def _describe_example(like: Like) -> str:
    line = f":{like.line}" if like.line else ""
    return f"like {safe(homely(like.path))}{line}"


def _footer(picks: bool, can_go_back: bool) -> Text:
    keys = {"↑↓": "move", "⏎": "pick" if picks else "open", "^r": "mode", "^t": "type", "^f": "folder", "^d": "date"}
    keys |= {"^l": "similar", "esc": "back" if can_go_back else "quit"}
    return Text("  ").join(Text.assemble((key, "bold cyan"), f" {action}") for key, action in keys.items())


def _title(hit: Hit, width: int) -> Text:
    """Build the line above the preview: the hit's path, and then its message's envelope, or its place and headings."""
    at = hit.location
    headings = safe_text(" › ".join(at.headings))
    detail = envelope_of(at) or "  ".join(filter(None, (place_of(at), headings)))
    room = max(width // 2, width - len(detail) - 2) if detail else width
    path = ending(safe(homely(at.path)), room)
    return Text.assemble((path, "bold"), (f"  {detail}", "cyan"))
