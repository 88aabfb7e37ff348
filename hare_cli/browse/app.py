"""The screen's layout and keys."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import Callback, Resize
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError, explain
from hare_cli.screen.opening import open_hit
from hare_cli.screen.terminal import count, homely, safe, safe_text
from hare_cli.types import Event, Facets, Hit, Like, Note, Pulse

from .asking import MODES, PAGE, Asking
from .clipboard import copy_with_a_program
from .entries import Entry, is_same, thing_of
from .errands import Errands
from .keys import Help, footer
from .narrowing import NARROWINGS
from .picker import Picker
from .preview_pane import PreviewPane
from .results import Results, results_for
from .rows import EntryList
from .status_line import StatusLine, describe
from .text_field import TextField

_PULSE_SECONDS = 0.25
_PAUSE_SECONDS = 0.4  # Once the hits have stood this long, the search is refined.
_AFTER_A_FAILURE_SECONDS = 5.0
_PROMPT = "Type what to find, or letters of its name"
_LINES = ("mode", "filters", "keys")
_NARROWEST_WITH_A_PREVIEW = 60  # columns


class _MainScreen(Screen[None], inherit_bindings=False):
    """A screen on which Tab doesn't move the focus, and so is free to select."""


class Browser(App[list[str]]):
    """The search screen. Its `run` gives the paths that were picked, if any were."""

    CSS = """
    #query { height: 1; }
    #query Static, #filters, #keys, PreviewPane > Static { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #prompt, #mode { width: auto; padding: 0 1; }
    #query > TextField { width: 1fr; }
    #filters, #keys { padding-left: 1; }
    #panes { height: 1fr; border-top: solid $secondary; border-bottom: solid $secondary; }
    #entries { width: 3fr; max-width: 70; }
    PreviewPane { width: 4fr; border-left: solid $secondary; }
    """
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,ctrl+p", "move(-1)"),
        Binding("down,ctrl+n", "move(1)"),
        Binding("ctrl+r", "next_mode"),
        Binding("ctrl+l", "like"),
        Binding("ctrl+o", "within"),
        Binding("ctrl+y", "copy"),
        Binding("ctrl+g,f1", "help"),
        Binding("tab", "select(1)"),
        Binding("shift+tab", "select(-1)"),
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

        If it `picks`, Enter returns the paths of what is selected, and otherwise it opens an entry.
        """
        super().__init__()
        self.theme = "ansi-dark"
        self.status = 1 if picks else 0  # The exit status stays 1 until something is picked.
        self.asking = asking  # what is wanted now
        self.answered = Asking(limit=0)  # what the entries in view are for
        self._hsearch = connect(on_event=partial(self._on_screen_thread, self._hear))
        self._picks = picks
        self._searches = Errands(  # Searches run on other threads, and only the latest counts.
            partial(results_for, hsearch=self._hsearch), partial(self._on_screen_thread, self._show_results)
        )
        self._facets = Facets({}, {})  # the index's file types and folders, for the pickers
        self._ended = threading.Event()  # set once the screen has closed
        self._once_answered: list[Callable[[], None]] = []  # actions that wait for the latest search's answer
        self._way_back: list[tuple[Asking, Entry]] = []  # the searches that Esc returns to, each with its cursor
        self._notes: list[str] = []  # messages that have come since the last answer
        self._words = TextField(_PROMPT)
        self.list = EntryList("entries")
        self.status_line = StatusLine()
        self.preview = PreviewPane(self._hsearch, self._show_error)
        self._lines = {name: Static(id=name, markup=False) for name in _LINES}

    def get_default_screen(self) -> Screen[None]:
        return _MainScreen(id="_default")

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(Text("›", "bold cyan"), id="prompt"), self._words, self._lines["mode"], id="query")
        yield self._lines["filters"]
        yield Horizontal(self.list, self.preview, id="panes")
        yield self.status_line
        yield self._lines["keys"]

    def on_mount(self) -> None:
        """Fill in the first query, search for it, and start the thread that watches the index for changes."""
        self._ask_and_type(replace(self.asking, text=safe_text(self.asking.text)))
        threading.Thread(target=self._poll_index, daemon=True).start()

    def on_unmount(self) -> None:
        self._ended.set()

    def on_resize(self, event: Resize) -> None:
        self.preview.display = event.size.width >= _NARROWEST_WITH_A_PREVIEW
        self.call_after_refresh(self._show_keys)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Allow a key's action unless a window is open. Ctrl-C always works."""
        return action == "interrupt" or not isinstance(self.screen, ModalScreen)

    # What the user does

    def on_input_changed(self) -> None:
        """Start a new search if the typed text differs from that of the current one."""
        text = self._words.value
        expected = "" if self.asking.like else self.asking.text  # A search for similar passages leaves the field empty.
        if text != expected:
            while self._way_back and self._way_back[-1][0].within is self.asking.within:
                self._way_back.pop()  # Typing ends a search for similar passages, but not one within a file.
            self._ask(replace(self.asking, text=text, like=None, limit=PAGE))

    def on_input_submitted(self) -> None:
        self.action_accept()

    def on_entry_list_clicked(self, event: EntryList.Clicked) -> None:
        self.action_move(event.number - self.list.number)
        if event.is_double:
            self.action_accept()

    def action_move(self, step: int) -> None:
        """Move the cursor by `step` entries, and ask for another page of them on reaching the last."""
        if self._defer_until_answered(partial(self.action_move, step)):
            return
        self.list.move_to(self.list.number + step)
        self._order_preview()
        is_at_the_end = self.list.number + 1 >= len(self.list.entries)
        if is_at_the_end and self.list.results.can_grow and self.asking.limit == self.answered.limit:
            self._ask(replace(self.asking, limit=self.asking.limit + PAGE))

    def action_page(self, step: int) -> None:
        self.preview.turn_page(step)

    def action_select(self, step: int) -> None:
        """Select or unselect the chosen thing, and move past its other hits."""
        chosen = self._chosen_for(partial(self.action_select, step))
        if not chosen or not self._picks:
            return
        self.list.toggle(chosen)
        self.status_line.count_selected(len(self.list.selected))
        entries = self.list.entries
        number = self.list.number
        while 0 <= number < len(entries) and thing_of(entries[number]) == thing_of(chosen):
            number += step
        self.action_move(number - self.list.number)

    def action_accept(self) -> None:
        """Exit with the paths of what is selected if the screen is picking, and otherwise open the chosen entry."""
        if self._defer_until_answered(self.action_accept):
            return
        try:
            if self._picks:
                paths = self._paths_meant()
                if paths:
                    self.status = 0
                    self.exit(paths)
            elif self.list.chosen:
                told = open_hit(self._hsearch, self.list.chosen, self._terminal_lent)
                if told:
                    self.status_line.say(Text(safe(told)))
        except HsearchError as error:
            self._show_error(error)

    def action_copy(self) -> None:
        """Copy the paths of what is selected, or else of the chosen entry."""
        if self._defer_until_answered(self.action_copy):
            return
        try:
            paths = self._paths_meant()
        except HsearchError as error:
            self._show_error(error)
            return
        if paths:
            text = "\n".join(map(safe, paths))  # A control character in a name could run a command when it is pasted.
            self.copy_to_clipboard(text)
            done = "copied" if copy_with_a_program(text) else "asked the terminal to copy"
            copied = safe(homely(paths[0])) if len(paths) == 1 else count(len(paths), "path")
            self.status_line.say(Text(f"{done} {copied}"))

    def action_help(self) -> None:
        self.push_screen(Help())

    def action_next_mode(self) -> None:
        following = (MODES.index(self.asking.mode) + 1) % len(MODES)
        self._ask(replace(self.asking, mode=MODES[following]))

    def action_narrow(self, how: str) -> None:
        """Open a list from which to filter the search. `how` is "type", "folder" or "date".

        The choices come from the facets, which are the index's file types and folders. The list opens with those that
        are known, and is refreshed when the latest have been fetched.
        """
        narrowing = NARROWINGS[how]
        entries = self.list.entries
        picker = Picker(narrowing.title, narrowing.hint, narrowing.choices(self._facets, entries))

        def offer(_: None, facets: Facets | Exception) -> None:
            if isinstance(facets, Facets) and facets != self._facets and self.screen is picker:
                self._facets = facets
                picker.offer(narrowing.choices(facets, entries))

        def chosen(value: str | None) -> None:
            if value is not None:
                self._ask(replace(narrowing.apply(self.asking, value), limit=PAGE))

        self.push_screen(picker, chosen)
        Errands[None, Facets](lambda _: self._hsearch.facets(), partial(self._on_screen_thread, offer)).order(None)

    def action_like(self) -> None:
        """Search for passages like the chosen hit, or like all of the chosen file."""
        chosen = self._chosen_for(self.action_like)
        if chosen:
            at = chosen.location
            has_a_line = not chosen.unread and (isinstance(chosen, Hit) or at.member is not None)
            like = Like(at.path, at.line if has_a_line else None)
            self._way_back.append((self.asking, chosen))
            self._ask_and_type(replace(self.asking, like=like, within=None, limit=PAGE))

    def action_within(self) -> None:
        """Search only the chosen file, message or member, with no limit on its hits. The same key goes back."""
        if self.asking.within and self._way_back:
            self.action_leave()
            return
        chosen = self._chosen_for(self.action_within)
        if chosen:
            self._way_back.append((self.asking, chosen))
            asking = replace(self.asking, within=self.list.results.item_of(chosen), limit=PAGE)
            if not isinstance(chosen, Hit):  # What was typed was about its name, and not about its text.
                asking = replace(asking, text="", mode="hybrid" if asking.mode == "names" else asking.mode)
            self._ask_and_type(asking)

    def action_leave(self) -> None:
        """Go back to the search that led to this one, and to the cursor's place in it, or else quit."""
        if not self._way_back:
            self.exit()
            return
        asking, entry = self._way_back.pop()
        self._ask_and_type(asking)
        self._return_to(entry)

    def _return_to(self, entry: Entry) -> None:
        if not self._defer_until_answered(partial(self._return_to, entry)):
            self.action_move(_number_of(entry, self.list.results, 0) - self.list.number)

    def action_interrupt(self) -> None:
        self.status = 130
        self.exit()

    def _paths_meant(self) -> list[str]:
        """Return the paths of what is selected, or else of the chosen entry. A member's is that of a private copy."""
        entries = [*self.list.selected.values()] or filter(None, [self.list.chosen])
        return [str(self._hsearch.openable(one)) if one.location.member else one.location.path for one in entries]

    @contextmanager
    def _terminal_lent(self) -> Iterator[None]:
        """Give the terminal to an editor while the block runs. Textual wouldn't take it back after an exception."""
        failure = None
        with nullcontext() if self.is_headless else self.suspend():
            try:
                yield
            except HsearchError as error:
                failure = error
        if failure:
            raise failure

    def _chosen_for(self, action: Callable[[], None]) -> Entry | None:
        """Return the entry that an action is meant for. Return None if there is none, or if the action must wait."""
        return None if self._defer_until_answered(action) else self.list.chosen

    def _defer_until_answered(self, action: Callable[[], None]) -> bool:
        """Keep the action for later and return True if the latest search has no answer yet. Otherwise return False.

        A key that is pressed early is meant for that answer, and not for the entries in view.
        """
        self.on_input_changed()
        is_early = not self._is_answered(self.asking)
        if is_early:
            self._once_answered.append(action)
        return is_early

    def _is_answered(self, asking: Asking) -> bool:
        """Say whether the entries in view are for this search, however many it asks for."""
        return replace(self.answered, limit=asking.limit, is_refined=asking.is_refined) == asking

    # What comes of it

    def _ask_and_type(self, asking: Asking) -> None:
        """Start this search, and put its words in the field."""
        self._words.clear()
        if not asking.like:
            self._words.insert_text_at_cursor(asking.text)
        self._ask(asking)

    def _ask(self, asking: Asking) -> None:
        """Start this search in the background, and show its mode, its filters and the keys that apply."""
        if not self._is_answered(asking):  # A new search shows its first ranking at once.
            asking = replace(asking, is_refined=False)
        self.asking = asking
        self._searches.order(asking)
        self._words.placeholder = _describe_example(asking.like) if asking.like else _PROMPT
        self._set_line("mode", Text.assemble(("^r ", "dim"), (asking.mode, "cyan")))
        self._set_line("filters", Text(safe("  ·  ".join(asking.narrowed)), "cyan"))
        self._lines["filters"].display = bool(asking.narrowed)
        self._show_keys()

    def _show_keys(self) -> None:
        self._set_line("keys", footer(self.size.width - 1, self._picks, can_go_back=bool(self._way_back)))

    def _show_results(self, asking: Asking, outcome: Results | Exception) -> None:
        """List a search's entries or show its error, and then run the actions that were waiting for it."""
        results = outcome if isinstance(outcome, Results) else Results()
        if asking.is_refined and not self._take_refinement(asking, results):
            return
        # If the same search was run again, the cursor stays with the entry that the user moved it to.
        is_repeated = self._is_answered(asking)
        moved_to = self.list.chosen if is_repeated and self.list.number else None
        number = self.list.number
        self.answered = asking
        last_note = self._notes[-1:]  # the latest message that came during the search, if any
        self._notes = []
        self.list.list(results, 0 if moved_to is None else _number_of(moved_to, results, number))
        if isinstance(outcome, Exception):
            self._show_error(outcome)
        else:
            self.status_line.say(describe(results, asking, last_note))
        self._order_preview()
        if results.answer and results.answer.hits and not asking.is_refined and asking.mode == "hybrid":
            self.set_timer(_PAUSE_SECONDS, partial(self._refine, asking))
        actions = self._once_answered
        self._once_answered = []
        for action in actions:
            action()

    def _take_refinement(self, asking: Asking, results: Results) -> bool:
        """Say whether a refined answer must be drawn. One that changes no entry is only noted."""
        if not self._is_answered(self.asking):  # The user has gone on to another search.
            return False
        if not self.answered.is_refined and results.entries == self.list.entries:
            self.answered = asking
            return False
        return True

    def _refine(self, asking: Asking) -> None:
        """Run a search again with close reading, unless the user has gone on to another."""
        if asking == self.asking:
            self._ask(replace(asking, is_refined=True))

    def _order_preview(self) -> None:
        chosen = self.list.chosen
        self.preview.show(chosen, self.list.results.item_of(chosen) if chosen else None)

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
        if self.status_line.hear(pulse):
            self._searches.order(self.asking)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Note):
            self._notes.append(event.text)
            self.status_line.say(Text(safe(event.text)))

    def _show_error(self, error: Exception) -> None:
        self.status_line.say(Text(safe(explain(error)), "red"))

    def _set_line(self, name: str, text: Text) -> None:
        """Change a line's text. The screen is laid out again only if the line takes its size from that text."""
        line = self._lines[name]
        if line.content != text:
            line.update(text, layout=name == "mode")

    def _on_screen_thread(self, handler: Callable[..., None], *arguments: Any) -> None:
        """Have the handler called on the screen's thread. Any thread may call this."""
        if not self._ended.is_set():
            self.post_message(Callback(partial(handler, *arguments)))


def _number_of(entry: Entry, results: Results, otherwise: int) -> int:
    """Return the number that an entry of an earlier answer has among these results."""
    return next((number for number, other in enumerate(results.entries) if is_same(entry, other)), otherwise)


def _describe_example(like: Like) -> str:
    line = f":{like.line}" if like.line else ""
    return f"like {safe(homely(like.path))}{line}"
