"""The screen, driven by Textual's pilot over a real index."""

import os
import threading

import pytest
from screen_driver import browsing, in_the_loop
from support import BATTERY, GARDEN, INVOICE, App, append, prose, write

from hare_cli.api import Hsearch
from hare_cli.browse.preview import MARK, lay_out
from hare_cli.search.close_reading import ReadClosely
from hare_cli.system.settings import Settings

HOSTILE = "\x1b]0;title\x07 \x1b[31m[bold red]walrus[/] [/nothing] [@click=app.quit]x[/] \x9b2J :smile: \u202e\n"
CODE = "import os\n\n\ndef frobnicate(width):\n\treturn 'wide' if width else None\n"


@pytest.fixture
def app(home, models, docs, monkeypatch):
    write(docs / "notes/remote.md", prose(1, 40) + "\n# Remote\n\n" + BATTERY + "\n# Other\n\nNothing more.\n")
    write(docs / "notes/torch.txt", "The torch eats batteries, so keep spare cells and turn its lamp off.\n")
    write(docs / "garden.txt", GARDEN)
    os.utime(write(docs / "old/invoice.txt", INVOICE + "The battery was extra.\n"), (10**9, 10**9))
    write(docs / "code/tool.py", CODE)
    write(docs / "[bold]\x1b[2J.txt", HOSTILE)
    write(docs / "long.txt", "".join(f"# River {n}\n" + prose(n, 20) for n in range(30)))
    monkeypatch.chdir(docs)
    monkeypatch.setattr("hare_cli.browse.app._PAUSE_SECONDS", 600)  # Hits that changed order would upset the keys.
    app = App(home, models, Settings())
    app.index(docs)
    return app


@in_the_loop
async def test_a_half_typed_word_finds_its_passage_beside_a_preview(app, docs, monkeypatch):
    async with browsing(app) as user:
        await user.sees("7 files", "⏎ open", "^l similar", "esc quit")
        await user.keys(*"backli")
        assert user.names[0] == "remote.md"
        await user.sees("notes/remote.md  Remote", "# Remote", "switch the backlight", "# Other")
        marked = [
            row.plain[span.start : span.end]
            for row in user.browser.preview.text.rows
            for span in row.spans
            if span.style == MARK
        ]
        assert set(marked) == {"backlight"}
        await user.press(*["pageup"] * 9)
        await user.sees(prose(1, 1)[:25])
        await user.keys("ctrl+u")
        assert len(user.names) == 7
        await user.keys(*"猫")
        await user.sees("hare-small")


@in_the_loop
async def test_keys_move_switch_the_mode_and_narrow(app, docs, monkeypatch):
    async with browsing(app, text="battery") as user:
        await user.keys("ctrl+r", "ctrl+r")
        await user.sees("keyword", "3 hits")
        assert sorted(user.names) == ["invoice.txt", "remote.md", "torch.txt"]
        await user.keys("down", "down", "down", "up")
        assert user.browser.list.number == 1
        await user.click("#entries", offset=(5, 5))
        await user.until(lambda: user.browser.list.number == 2)
        await user.narrow("ctrl+t", "mark", "markdown")
        assert (user.names, "type markdown" in user.screen) == (["remote.md"], True)
        await user.narrow("ctrl+t", "")
        await user.narrow("ctrl+f", "old", "1 file")
        assert (user.names, "in old" in user.screen) == (["invoice.txt"], True)
        await user.narrow("ctrl+f", "")
        await user.narrow("ctrl+d", "week")
        assert sorted(user.names) == ["remote.md", "torch.txt"]
        await user.narrow("ctrl+d", "..2010-01-01")
        assert user.names == ["invoice.txt"]
        await user.narrow("ctrl+d", "lately")
        await user.sees("lately: give an age", "2026-01-31")
        await user.keys("ctrl+t", "x", "escape")
        assert (user.browser.asking.text, user.browser.asking.types, user.browser.is_running) == ("battery", (), True)


@in_the_loop
async def test_the_preview_is_wrapped_again_after_a_resize(app, docs, monkeypatch):
    async with browsing(app, text="torch", mode="keyword") as user:
        await user.pilot.resize_terminal(140, 30)
        await user.sees("The torch eats batteries, so keep spare cells and turn its lamp off.")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("lamp off.")


@in_the_loop
async def test_more_like_this_and_back(app, docs, monkeypatch):
    async with browsing(app, text="backlight") as user:
        await user.keys("ctrl+l")
        await user.sees("like notes/remote.md:", "esc back")
        assert user.names[0] == "torch.txt"
        await user.keys("escape")
        await user.sees("› backlight")
        assert user.names[0] == "remote.md"


@in_the_loop
async def test_the_list_grows_at_its_end_and_keeps_its_place(app, docs, monkeypatch):
    async with browsing(app, text="river", per_file=99) as user:
        last = user.browser.list.entries[24]
        await user.keys(*["down"] * 24)
        assert len(user.names) > 25
        assert user.browser.list.chosen.location == last.location
        await user.sees("▌ long.txt")


@in_the_loop
async def test_typing_never_waits_and_a_late_answer_is_dropped(app, docs, monkeypatch):
    search = Hsearch.search
    may_answer = threading.Event()
    has_answered = threading.Event()

    def slow(self, text, *paths, **options):
        answer = search(self, text, *paths, **options)
        if text == "tulip":
            may_answer.wait(60)
            has_answered.set()
        return answer

    monkeypatch.setattr(Hsearch, "search", slow)
    async with browsing(app) as user:
        await user.press(*"tulip", "ctrl+u")
        await user.keys(*"kitchen")
        assert (user.names[0], has_answered.is_set()) == ("invoice.txt", False)
        may_answer.set()
        await user.until(has_answered.is_set)
        await user.pilot.pause(0.1)
        assert (user.names[0], user.browser.answered.text) == ("invoice.txt", "kitchen")


@in_the_loop
async def test_enter_is_for_the_answer_to_what_was_typed(app, docs, monkeypatch):
    search = Hsearch.search
    may_answer = threading.Event()
    async with browsing(app, picks=True, text="kitchen") as user:
        monkeypatch.setattr(Hsearch, "search", lambda *a, **k: may_answer.wait(60) and search(*a, **k))
        await user.press("ctrl+u", *"tulip", "enter")
        may_answer.set()
        await user.until(lambda: user.browser.return_value)
    assert (user.browser.return_value, user.browser.status) == ([str(docs / "garden.txt")], 0)


@in_the_loop
async def test_enter_opens_the_hit_and_comes_back(app, docs, monkeypatch):
    monkeypatch.setenv("EDITOR", f"sh -c 'echo \"$@\" > {docs.parent}/opened' sh")
    async with browsing(app, text="frobnicate") as user:
        await user.keys("enter")
        assert (docs.parent / "opened").read_text() == f"+4 {docs}/code/tool.py\n"
        monkeypatch.setenv("EDITOR", "false")
        await user.keys("enter")
        await user.sees("false failed")


@in_the_loop
async def test_results_follow_the_files_and_progress_is_shown(app, docs, monkeypatch):
    write(docs / "new.txt", "An ocelot, saved just now.\n")
    async with browsing(app, text="ocelot", mode="keyword") as user:
        await user.sees("new.txt:1")
        await user.keys("ctrl+u", *"narwhal")
        await user.sees("nothing matched")
        append(docs / "garden.txt", "A narwhal came to tea.\n")
        await user.sees("garden.txt:2", "the roses only")
        append(docs / "garden.txt", "It left at six.\n")
        await user.sees("It left at six.")
        (docs / "garden.txt").unlink()
        await user.sees("nothing matched")
        await user.until(lambda: "tea" not in user.screen)  # The preview is drawn after the list.


@in_the_loop
async def test_it_shows_how_far_another_process_has_encoded(app, docs, monkeypatch):
    app.library.settings = Settings(fresh_seconds=0)
    async with browsing(app) as user:
        await user.sees("7 files")
        app.read_text(write(docs / "new.txt", prose(99, 300)))
        status = app.status()
        await user.sees("encoding ━", f"{status['chunks'] - status['chunks_waiting']} of {status['chunks']}")
        app.index()
        await user.sees(f"8 files, {status['chunks']} passages")


@in_the_loop
async def test_text_is_never_markup_or_terminal_codes(app, docs, monkeypatch):
    async with browsing(app, text="walrus [/]") as user:
        await user.sees("[bold]\\x1b[2J.txt", "[bold red]walrus[/]", "[/nothing]", "[@click=app.quit]", ":smile:")
        assert not set(user.screen) & set("\x1b\x07\x9b\u202e")
        await user.keys("ctrl+l")
        await user.sees("like [bold]\\x1b[2J.txt")
        await user.narrow("ctrl+t", "[/x]")
        await user.sees("type [/x]")


def test_code_is_highlighted_and_a_changed_file_lends_no_stale_text(app, docs):
    hsearch = app.api()
    hit = hsearch.search("frobnicate").hits[0]
    rows = lay_out(hit, hsearch.around(hit), 60).rows
    assert [row.plain for row in rows][::4] == [" 1  import os", " 5▏     return 'wide' if width else None"]
    colours = {rows[4].plain[span.start : span.end]: span.style for span in rows[4].spans}
    assert colours["return"] == colours["else"] != colours["wide"]
    write(docs / "code/tool.py", CODE.replace("import os", "import re"))
    assert hsearch.around(hit).text == ""


@pytest.mark.parametrize("width", [10, 33, 200])
def test_the_focus_is_on_the_row_with_the_word(app, docs, width):
    write(docs / "one.txt", "\t宽字符 \x07" * 60 + prose(3, 90).replace("\n", " ") + "ocelot " + "and so on " * 50)
    hsearch = app.api()
    hit = hsearch.search("ocelot").hits[0]
    rows, focus = lay_out(hit, hsearch.around(hit), width)
    assert "ocelot" in rows[focus].plain
    assert max(row.cell_len - row.plain.endswith(" ") for row in rows) <= max(width, 12) + 1


@in_the_loop
async def test_the_first_ranking_comes_at_once_and_refining_it_keeps_the_selection(app, docs, monkeypatch):
    may_read = threading.Event()
    read_closely = ReadClosely.run

    def read_closely_when_allowed(stage, candidates):
        if not stage.context.may_read_closely:
            return candidates
        assert may_read.wait(60)
        return read_closely(stage, candidates)

    monkeypatch.setattr("hare_cli.browse.app._PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(ReadClosely, "run", read_closely_when_allowed)
    async with browsing(app, text="how to make it last longer ") as user:
        await user.until(lambda: user.browser.asking.is_refined)
        await user.press("down", "down", "down")
        before = user.browser.list.entries
        chosen = user.browser.list.chosen
        assert before.index(chosen) == 3
        may_read.set()
        await user.until(lambda: user.browser.answered.is_refined)
        after = user.browser.list.chosen
        assert (after.location.path, after.passage) == (chosen.location.path, chosen.passage)
        assert [hit.text for hit in user.browser.list.entries] != [hit.text for hit in before]
