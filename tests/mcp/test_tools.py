"""The tools, through a client in this process. tests/commands starts the server as an assistant does."""

import asyncio
import json
import random
import re

import mcp
import pytest
from files_of import mbox, message, pdf
from made_up_logs import app_log
from support import App, write

from hare_cli.mcp import notes, replies
from hare_cli.mcp.parameters import Defaults
from hare_cli.mcp.server import build_server
from hare_cli.mcp.tokens import tokens_in

HEX = random.Random(0).randbytes(6000).hex(" ", 8)
LARGE = {
    "chinese.txt": "锅炉的发票在抽屉里。请在三月之前付款。\n" * 300,
    "hex.txt": f"first\n{HEX} needle {HEX}\nlast\n",
}


@pytest.fixture(scope="module")
def world(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("mcp")
    attached = {"boiler.pdf": pdf(["The boiler costs 900."])}
    hidden = message("Diagnosis", "A wombat.").replace(b"Ann Lee <a@", b"Zed Quill <zed@")
    files = {
        "work/in.mbox": mbox(message("Lunch", "At noon."), message("Quote", "Attached.", attached=attached)),
        "work/notes/todo.md": "Feed the wombat.\n",
        "work/notes/only.md": "Only here.\n",
        "work/app.log": app_log(),
        "work/private/todo.md": "Feed the wombat.\n",
        "work/private/doctor.eml": hidden,
        "work/private/keys.xyzzy": "A wombat.\n",
        "work/.hidden.md": "A wombat.\n",
        "play/notes/todo.md": "Walk the wombat.\n",
        "play/todo.md": "Paint.\n",
        "outside.md": "A wombat.\n",
        **{f"play/{name}": text for name, text in LARGE.items()},
    }
    for name, content in files.items():
        write(root / name, content)
    (root / "work/link.md").symlink_to(root / "work/private/todo.md")
    (root / "work/out.md").symlink_to(root / "outside.md")
    app = App(root / "home", models)
    app.index(root / "work", root / "play")
    return root, app


@pytest.fixture
def root(world):
    return world[0]


@pytest.fixture
def call(world):
    """Calls a tool of a server that keeps `private` out. It gives the result, or the text of an error."""
    hsearch = world[1].api()
    hsearch._on_event = notes.hear
    server = build_server(hsearch, Defaults(10, 3, "keyword", ["!private/"], (), None, None))

    async def call(tool, arguments):
        async with mcp.Client(server) as client:
            result = await client.call_tool(tool, arguments)
        text = result.content[0].text
        assert 2 * tokens_in(text) <= 20_000
        if result.is_error:
            return text
        assert json.loads(text) == result.structured_content
        return result.structured_content

    return lambda tool, **arguments: asyncio.run(call(tool, arguments))


def test_from_a_list_to_an_attachments_page(call, root):
    [item] = call("list", query="type:pdf from:ann")["items"]
    assert (item["member"], item["subject"], item["date"]) == (
        "message 2/boiler.pdf",
        "Quote",
        "2026-03-03T09:00:00+00:00",
    )
    page = call("read", path=item["path"], member=item["member"], page=1)
    assert page["text"] == page["pages"][0]["first_words"] == "The boiler costs 900."
    assert call("read", path="in.mbox", member="message 2")["attachments"] == [item["member"]]
    assert call("list", query="blr", by_name=True)["items"][0] == item
    assert "no message is from" in call("list", query="from:nobody")


def test_search_has_regexes_and_plain_words_and_no_fields_for_a_screen(call):
    answer = call("search", query="the PDF Ann sent about the boiler")
    assert "type:pdf" in str(answer["understood"])
    assert answer["hits"][0].keys().isdisjoint({"marks", "focus", "passage", "sentence", "exact", "modified", "body"})
    assert not call("search", regex="walk the w")["hits"]
    assert call("search", regex="walk the w", ignore_case=True)["hits"][0]["text"].startswith("Walk")
    [line] = call("lines", regex=r"costs \d+")["lines"]
    assert (line["member"], line["page"]) == ("message 2/boiler.pdf", 1)
    [line] = call("lines", query="needle")["lines"]
    assert "needle" in line["text"]
    rest = call("read", path="hex.txt", start_line=line["line"], start_column=line["start_column"])
    assert rest["text"].startswith(line["text"])
    assert "no message is from" in call("lines", query="from:nobody noon")["notes"][0]


def test_relative_paths(call, root):
    assert call("read", path="notes/only.md")["path"] == str(root / "work/notes/only.md")
    assert call("read", path="notes/todo.md").endswith(f"{root}/play/notes/todo.md, {root}/work/notes/todo.md")
    assert call("read", path="play/notes/todo.md")["text"] == "Walk the wombat."
    assert call("status", path="work")["path"] == str(root / "work")
    assert len(call("search", query="wombat", paths=["work/notes"])["hits"]) == 1
    assert call("events", paths=["app.log"])["logs"] == 1


@pytest.mark.parametrize("name", ["private/todo.md", "private", "link.md", "out.md", "../outside.md", ".hidden.md"])
def test_what_is_kept_out_reads_as_absent(call, root, name):
    for folder in ("", f"{root}/work/"):
        for tool, arguments in (("list", {}), ("search", {"query": "wombat"}), ("read", None)):

            def ask(path, tool=tool, arguments=arguments):
                where = {"path": path} if arguments is None else {"paths": [path], **arguments}
                return call(tool, **where).replace(path, "PATH")

            assert ask(folder + name) == ask(folder + "absent.md")


def test_nothing_outside_the_bounds_is_named_or_counted(call, root):
    listing = call("list", globs=["*"])
    assert call("list", limit=1)["more"] == len(listing["items"]) - 1
    said = [listing, call("search", query="the mail Zed sent on a wombat"), call("lines", query="wombat")]
    said.append(call("search", query="feed the wombat"))
    assert not re.search("private|Diagnosis|zed@|Quill|from:", json.dumps(said))
    assert call("list", query="from:zed").replace("zed", "zoe") == call("list", query="from:zoe")


def test_only_changed_files_within_the_bounds_are_called_behind(call, root, monkeypatch):
    changed = [str(root / "work/private/todo.md"), str(root / "work/notes/only.md")]
    monkeypatch.setattr("hare_cli.operations.searching.catch_up_briefly", lambda *arguments: changed)
    for result in (call("list"), call("search", query="wombat"), call("lines", query="wombat")):
        assert result["behind"] == changed[1:]
        assert "private" not in json.dumps(result)


@pytest.mark.parametrize("name", LARGE)
def test_a_large_text_comes_whole_in_pages(call, name):
    page = call("read", path=name, end_line=500)
    assert page["truncated"]
    text = page["text"]
    while "next_line" in page:
        column = page.get("next_column", 1)
        assert f"start_line={page['next_line']}" in page["to_continue"]
        page = call("read", path=name, start_line=page["next_line"], start_column=column)
        text += page["text"] if column > 1 else "\n" + page["text"]
    assert text + "\n" == LARGE[name]


@pytest.mark.parametrize(
    ("tool", "field", "arguments"),
    [
        ("search", "hits", {"query": "the wombat boiler noon paint", "limit": 100}),
        ("list", "items", {}),
        ("lines", "lines", {"regex": "ERROR|wombat"}),
        ("events", "events", {}),
        ("events", "events", {"timeline": True, "query": "level>=warning"}),
        ("events", "events", {"around": "18:05", "query": "level>=warning"}),
        ("status", "folders", {}),
    ],
)
def test_small_pages_add_up_to_one_large_one(call, monkeypatch, tool, field, arguments):
    whole = call(tool, **arguments)
    assert "next_offset" not in whole
    monkeypatch.setattr(replies, "PAGE_TOKENS", max(map(replies.cost_of, whole[field])) + 9)
    page = call(tool, **arguments)
    assert page["more"] >= len(whole[field]) - len(page[field]) > 0
    entries = page[field]
    while "next_offset" in page:
        page = call(tool, offset=page["next_offset"], **arguments)
        entries += page[field]
    assert sorted(map(str, entries)) == sorted(map(str, whole[field]))


def test_a_huge_entry_or_error_is_cut(call):
    [entry] = replies.entries_that_fit([{"path": "/a", "subject": "语" * 99_999, "attachments": ["a.pdf"] * 9999}])
    assert entry["truncated"] and entry["path"] == "/a" and replies.cost_of(entry) < 3000
    assert call("read", path=HEX * 9).endswith("…")
    assert "no argument" in call("status", **{HEX * 9: 1})
