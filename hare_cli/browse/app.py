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
from hare_cli.screen.editor import open_hit
from hare_cli.screen.hits import envelope_of, place_of
from hare_cli.screen.terminal import homely, safe, safe_text
from hare_cli.types import Answer, Event, Facets, Hit, Like, Mode, Note, Pulse

from . import standing
from .asking import PAGE, Asking
from .entry import Entry
from .errands import Errands
from .narrowing import NARROWINGS
from .picker import Picker
from .preview import Laid, lay_out
from .rows import HitList, Preview, ending

_PULSE_SECONDS, _AFTER_A_FAILURE_SECONDS = 0.25, 5.0
_PROMPT = "Type what to find, in your own words"
_LINES = ("mode", "filters", "title", "said", "indexing", "keys")
_ROWS_ABOVE = 0.3  # the share of the preview that is before the hit's best line


class Browser(App[str]):
    """`run` gives the path that was picked, if any."""

    CSS = """
    Horizontal { height: 1; }
    Static { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #prompt, #mode, #indexing { width: auto; padding: 0 1; }
    Horizontal > Entry, #said { width: 1fr; }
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
        """If it `picks`, Enter ends it. Otherwise Enter opens the hit."""
        super().__init__()
        self.theme, self.status = "ansi-dark", int(picks)
        self.asking, self.answered = asking, Asking(limit=0)  # what is wanted, and what the hits are for
        self._hsearch, self._picks = connect(on_event=partial(self._soon, self._hear)), picks
        self._searches = Errands(lambda own: own.answer(self._hsearch), partial(self._soon, self._show_answer))
        self._previews = Errands(self._lay_out, partial(self._soon, self._show_preview))
        self._indexing, self._facets, self._ended = standing.Indexing(), Facets({}, {}), threading.Event()
        self._once_answered: list[Callable[[], None]] = []
        self._previewed: object = None
        self._notes: list[str] = []
        self._words = Entry(_PROMPT)
        self.hits, self.preview = HitList("hits"), Preview("preview")
        self._lines = {name: Static(id=name, markup=False) for name in _LINES}

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(Text("›", "bold cyan"), id="prompt"), self._words, self._lines["mode"])
        yield self._lines["filters"]
        yield Horizontal(self.hits, Vertical(self._lines["title"], self.preview, id="right"), id="panes")
        yield Horizontal(self._lines["said"], self._lines["indexing"], id="status")
        yield self._lines["keys"]

    def on_mount(self) -> None:
        self._lines["indexing"].update(self._indexing.line())
        self._words.insert_text_at_cursor(safe_text(self.asking.text))
        self._ask(replace(self.asking, text=self._words.value))
        threading.Thread(target=self._keep_pulse, daemon=True).start()

    def on_unmount(self) -> None:
        self._ended.set()

    def on_preview_resized(self) -> None:
        self._order_preview()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a picker is open, the keys are its own."""
        return action == "interrupt" or not isinstance(self.screen, Picker)

    # What the user does

    def on_input_changed(self) -> None:
        if (text := self._words.value) != ("" if self.asking.like else self.asking.text):
            self._ask(replace(self.asking, text=text, like=None, limit=PAGE))

    def on_input_submitted(self) -> None:
        self.action_accept()

    def on_hit_list_clicked(self, event: HitList.Clicked) -> None:
        self.action_move(event.number - self.hits.number)
        if event.is_double:
            self.action_accept()

    def action_move(self, step: int) -> None:
        if self._puts_off(partial(self.action_move, step)):
            return
        self.hits.list(self.hits.hits, self.hits.number + step)
        self._order_preview()
        if self.hits.number + 1 == self.asking.limit:
            self._ask(replace(self.asking, limit=self.asking.limit + PAGE))

    def action_page(self, step: int) -> None:
        self.preview.scroll_relative(y=step * (self.preview.size.height - 2), animate=False, force=True)

    def action_accept(self) -> None:
        if self._puts_off(self.action_accept) or not (hit := self.hits.chosen):
            return
        if self._picks:
            self.status = 0
            self.exit(hit.location.path)
            return
        with nullcontext() if self.is_headless else self.suspend():
            try:
                open_hit(hit)
            except HsearchError as error:
                self._complain(error)

    def action_next_mode(self) -> None:
        modes = get_args(Mode)
        self._ask(replace(self.asking, mode=modes[(modes.index(self.asking.mode) + 1) % len(modes)]))

    def action_narrow(self, how: str) -> None:
        narrowing, hits = NARROWINGS[how], self.hits.hits
        picker = Picker(narrowing.title, narrowing.hint, narrowing.choices(self._facets, hits))

        def offer(_: None, facets: Facets | Exception) -> None:
            if isinstance(facets, Facets) and facets != self._facets and self.screen is picker:
                self._facets = facets
                picker.offer(narrowing.choices(facets, hits))

        def chosen(value: str | None) -> None:
            if value is not None:
                self._ask(replace(narrowing.apply(self.asking, value), limit=PAGE))

        self.push_screen(picker, chosen)
        Errands[None, Facets](lambda _: self._hsearch.facets(), partial(self._soon, offer)).order(None)

    def action_like(self) -> None:
        if not self._puts_off(self.action_like) and (hit := self.hits.chosen):
            self._words.clear()
            like = Like(hit.location.path, None if hit.unread else hit.location.line)
            self._ask(replace(self.asking, like=like, limit=PAGE))

    def action_leave(self) -> None:
        """From similar passages to the words that led to them, and from those, out."""
        if self.asking.like and self.asking.text:
            self._words.insert_text_at_cursor(self.asking.text)
            self._ask(replace(self.asking, like=None, limit=PAGE))
        else:
            self.exit()

    def action_interrupt(self) -> None:
        self.status = 130
        self.exit()

    def _puts_off(self, action: Callable[[], None]) -> bool:
        """A key that is pressed before the answer has come is meant for that answer, not for the hits in view."""
        self.on_input_changed()
        if is_early := replace(self.answered, limit=self.asking.limit) != self.asking:
            self._once_answered.append(action)
        return is_early

    # What comes of it

    def _ask(self, asking: Asking) -> None:
        self.asking, like = asking, asking.like
        self._searches.order(asking)
        example = like and f"like {safe(homely(like.path))}{f':{like.line}' if like.line else ''}"
        self._words.placeholder = example or _PROMPT
        self._set("mode", Text(asking.mode, "cyan"))
        self._set("filters", Text(safe("  ·  ".join(asking.narrowed)), "cyan"))
        self._set("keys", _footer(self._picks, bool(like and asking.text)))
        self._lines["filters"].display = bool(asking.narrowed)

    def _show_answer(self, asking: Asking, answer: Answer | Exception | None) -> None:
        hits, chosen, number = answer.hits if isinstance(answer, Answer) else (), self.hits.chosen, 0
        if chosen and self.hits.number and replace(self.answered, limit=asking.limit) == asking:
            number = next((n for n, hit in enumerate(hits) if _is_same(hit, chosen)), self.hits.number)
        self.answered, notes, self._notes = asking, self._notes[-1:], []
        self.hits.list(hits, number)
        if isinstance(answer, Exception):
            self._complain(answer)
        else:
            self._set("said", standing.of_answer(answer, asking, notes) if answer else Text())
        self._order_preview()
        actions, self._once_answered = self._once_answered, []
        for action in actions:
            action()

    def _order_preview(self) -> None:
        self._previews.order((self.hits.chosen, self.preview.size.width))

    def _lay_out(self, order: tuple[Hit | None, int]) -> Laid:
        hit, width = order
        return lay_out(hit, None if hit.unread else self._hsearch.around(hit), width) if hit else Laid([], 0)

    def _show_preview(self, order: tuple[Hit | None, int], laid: Laid | Exception) -> None:
        hit, width = order
        if isinstance(laid, Exception):
            self._complain(laid)
            laid = Laid([], 0)
        place = hit and (hit.location, laid.focus)  # While this is the same, the user's scrolling is kept.
        top = max(0, laid.focus - int(_ROWS_ABOVE * self.preview.size.height))
        self.preview.show(laid.rows, None if place == self._previewed else top)
        self._previewed = place
        self._set("title", _title(hit, width - 1) if hit else Text())

    def _keep_pulse(self) -> None:
        """With no resident process, each pulse scans the folders, so the slower it is, the longer the wait."""
        wait = 0.0
        while not self._ended.wait(wait):
            started = time.monotonic()
            try:
                self._soon(self._show_pulse, self._hsearch.pulse())
                wait = min(_AFTER_A_FAILURE_SECONDS, max(_PULSE_SECONDS, time.monotonic() - started))
            except Exception as error:
                self._soon(self._complain, error)
                wait = _AFTER_A_FAILURE_SECONDS

    def _show_pulse(self, pulse: Pulse) -> None:
        if self._indexing.hear(pulse):
            self._searches.order(self.asking)
        self._set("indexing", self._indexing.line())

    def _hear(self, event: Event) -> None:
        if isinstance(event, Note):
            self._notes.append(event.text)
            self._set("said", Text(safe(event.text)))

    def _complain(self, error: Exception) -> None:
        self._set("said", Text(safe(explain(error)), "red"))

    def _set(self, name: str, text: Text) -> None:
        """Only a line that takes its size from its text needs the screen to be laid out again."""
        if (line := self._lines[name]).content != text:
            may_wrap = name == "said" and (line.size.height > 1 or text.cell_len > line.size.width)
            line.update(text, layout=may_wrap or name in ("mode", "indexing"))

    def _soon(self, handler: Callable[..., None], *arguments: Any) -> None:
        """From any thread, on the screen's own."""
        if not self._ended.is_set():
            self.post_message(Callback(partial(handler, *arguments)))


def _is_same(one: Hit, other: Hit) -> bool:
    return (one.location.path, one.passage) == (other.location.path, other.passage)


def _footer(picks: bool, can_go_back: bool) -> Text:
    keys = {"↑↓": "move", "⏎": "pick" if picks else "open", "^r": "mode", "^t": "type", "^f": "folder", "^d": "date"}
    keys |= {"^l": "similar", "esc": "back" if can_go_back else "quit"}
    return Text("  ").join(Text.assemble((key, "bold cyan"), f" {action}") for key, action in keys.items())


def _title(hit: Hit, width: int) -> Text:
    at = hit.location
    detail = envelope_of(at) or "  ".join(filter(None, (place_of(at), safe_text(" › ".join(at.headings)))))
    path = ending(safe(homely(at.path)), max(width // 2, width - len(detail) - 2) if detail else width)
    return Text.assemble((path, "bold"), (f"  {detail}", "cyan"))
