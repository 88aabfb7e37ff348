import asyncio
import json
import os
import pty
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import mcp
import pytest
import typer
from made_up_logs import app_log
from support import BATTERY, GARDEN, INVOICE, Cli, append, names, prose, write

from hare_cli import app as app_module
from hare_cli.commands.describe import commands_of

HOSTILE = "\x1b]0;title\x07 [bold red]walrus[/] [/nothing] \x9b2J :smile: \u202e\n"
HOSTILE_NAME = "\x1b[2J[link=x]\n.md"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One resident process for this module, since each takes seconds to start."""
    root = tmp_path_factory.mktemp("shared")
    write(root / "docs" / "notes" / "remote.md", "# Remote\n\n" + BATTERY)
    write(root / "docs" / "garden.txt", GARDEN)
    write(root / "docs" / HOSTILE_NAME, HOSTILE)
    write(root / "docs" / os.fsdecode(b"\xff.txt"), INVOICE)
    write(root / "docs" / "long.txt", prose(0, 200))
    write(root / "docs" / "talk.srt", "1\n01:02:03,500 --> 01:02:05,000\nA badger speaks.\n")
    write(root / "docs" / "photo.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF\0\0\0")
    write(root / "docs" / ".env", "TOKEN=1")
    environment = {
        **os.environ,
        "HSEARCH_HOME": str(root / "home"),
        "HSEARCH_CONFIG": str(write(root / "none.toml", "")),
    }
    summary = Cli().json("index", "docs", env=environment, cwd=root)
    yield root, summary
    Cli().run("stop", env=environment)


@pytest.fixture
def hs(shared, monkeypatch):
    monkeypatch.setenv("HSEARCH_HOME", str(shared[0] / "home"))
    monkeypatch.setenv("HSEARCH_CONFIG", str(shared[0] / "none.toml"))
    monkeypatch.chdir(shared[0])
    return Cli()


def in_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "120", **variables}
    with subprocess.Popen(Cli.command(*arguments), stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while more := screen.read(4096):
                shown += more
    return shown.decode()


def test_index_and_query_json(hs, shared):
    [summary] = shared[1]
    wanted = {"files_added": 6, "files_updated": 0, "files_resumed": 0, "files_removed": 0, "files_skipped": 2}
    assert wanted.items() <= summary.items()
    assert summary["tokens_encoded"] > 2000
    [hit] = hs.json("query", "what did we decide about the battery", "-n", 1)
    path = str(shared[0] / "docs/notes/remote.md")
    assert {"path": path, "start_line": 1, "end_line": 3, "text": Path(path).read_text().strip()}.items() <= hit.items()
    assert len(hs.json("query", "river", "--per-file", 7, "--mode", "keyword")) == 7


def test_the_bar_is_erased_before_saved_files_are_named(hs, tmp_path):
    shown = in_a_terminal("query", "backlight", "-n", 1, "--save", tmp_path / "out")
    erase_line = "\x1b[2K"
    assert shown.rindex("saving") < shown.rindex(erase_line) < shown.index("remote.md")


def test_piped_output_is_plain(hs):
    done = hs.run("query", "backlight", "-n", 1)
    assert re.fullmatch(rf"docs/notes/remote.md:3  Remote  0\.\d\d\n  1  # Remote\n  2\n  3  {BATTERY}", done.stdout)
    assert not done.stderr
    assert "docs/talk.srt:3  01:02:03" in hs.run("query", "badger").stdout
    assert hs.run("query", "backlight", "-n1", "--vimgrep").stdout == f"docs/notes/remote.md:3:25:{BATTERY}"
    assert hs.run("query", "invoice", "-n1", "-l", "-0", text=False, errors=None).stdout == b"docs/\xff.txt\0"
    assert len(hs.run("query", "river", "-n1", "-C", 2).stdout.splitlines()) > 8


def test_a_terminal_gets_marks_and_links_unless_no_color_is_set(hs, shared):
    shown = in_a_terminal("query", "backlight", "-n", 1)
    assert "\x1b[1;31mbacklight\x1b[0m" in shown
    assert f"file://{shared[0]}/docs/notes/remote.md" in shown
    assert "\x1b" not in in_a_terminal("query", "backlight", NO_COLOR="1")


@pytest.mark.parametrize("flags", [[], ["-l"], ["--vimgrep"], ["--json"], ["-C1"]], ids=str)
def test_files_cannot_drive_the_terminal(hs, flags):
    shown = in_a_terminal("query", "walrus", "-n1", *flags)
    own_codes = r"\x1b\[[\d;]*m|\x1b\]8;[^\x1b\x07]*\x1b\\"
    for output in (re.sub(own_codes, "", shown), hs.run("query", "walrus", "-n1", *flags).stdout):
        assert not re.search("[\x1b\x07\x9b\u202e]", output)
        assert "[link=x]" in output
        assert flags == ["-l"] or "[bold red]walrus[/] [/nothing]" in output


def test_exit_statuses_and_weak_hits(hs):
    assert hs.run("query", "zebra", "--mode", "keyword", status=1).stdout == ""
    weak = hs.run("query", "asdkfj qwpeoi", status=1)
    assert "nothing matched well" in weak.stderr
    assert len(re.findall(r"^\S.* weak$", weak.stdout, re.MULTILINE)) == 3
    assert [hit["weak"] for hit in hs.json("query", "asdkfj qwpeoi")] == [True] * 9
    for flag in ("-l", "--vimgrep", "--open"):
        assert hs.run("query", "asdkfj qwpeoi", flag, status=1).stdout == ""
    assert len(hs.run("query", "asdkfj qwpeoi", "-l", "--all").stdout.splitlines()) == 7
    found = hs.run("query", "tulip bulbs", "-l")
    assert (found.stdout, found.stderr) == ("docs/garden.txt\n", "")


def test_it_says_what_it_corrected_and_left_out(hs):
    done = hs.run("query", "backlihgt -tulip", "-n", 1, "--explain")
    assert 'searched for "backlight"' in done.stderr
    assert "left out passages with tulip" in done.stderr
    assert re.search(r"remote.md.*\n .*meaning \+0\.\d\d", done.stdout)


def test_code_keeps_its_shape_and_copies_are_listed(app, cli, docs):
    code = "class Pond:\n\tdef walrus(self):\n" + "\t\tswim()\n" * 5 + "\t\treturn walrus\n"
    for name in ("a.py", "old/a.py"):
        write(docs / name, code)
    app.index(docs)
    shown = cli.run("query", "walrus", "--mode", "keyword", "--no-daemon", cwd=docs).stdout.splitlines()
    assert shown[0].startswith("a.py:2  Pond  ")
    assert shown[1:] == [
        "  1  class Pond:",
        "  2      def walrus(self):",
        "  3          swim()",
        "  4          swim()",
        "  5          swim()",
        "  ⋮",
        "  8          return walrus",
        "    the same as old/a.py",
    ]
    assert cli.run("query", "walrus", "--mode", "keyword", "--no-daemon", "-l", cwd=docs).stdout == "a.py\nold/a.py\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "nowhere"], "nowhere: No such file"),
        (["tail", "nowhere"], "nowhere: No such file"),
        (["status", "nowhere"], "nowhere: No such file"),
        (["query", "x", "nowhere"], "nowhere: No such file"),
        (["query", " "], "the query is empty"),
        (["query", "x", "--mode", "psychic"], "psychic"),
        (["query", "x", "-n", "0"], "--limit"),
        (["query", "--force"], "goes after --"),
        (["query", "-n", "battery"], "number of hits"),
        (["query", "-F", "battery"], "match words exactly"),
        (["mcp", "--print-config", "--since", "lately"], "such as"),
        (["service"], "from: install, uninstall"),
        (["query", "x", "--until", "then"], "--until then"),
        (["query", "x", "--since", "lately"], "such as"),
        (["query", "x", "--engine", "hrm"], "no index has that engine"),
        (["index", "docs", "--dims", "64"], "not trained for shortened"),
        (["tail", "docs"], "use `hsearch index`"),
        (["tail", "-"], "--name"),
        (["index", "docs", "--include-secrets"], "takes files"),
        (["tail", "-", "--name", "../up"], "no slash"),
    ],
    ids=str,
)
def test_bad_input_gets_one_line(hs, arguments, message):
    assert message in hs.fails(*arguments)


@pytest.mark.parametrize("command", [["query", "x"], ["status"], ["index"], ["forget", "x"]], ids=str)
def test_no_index_yet(home, command):
    assert "hsearch index" in Cli().fails(*command)
    assert not home.exists()


def test_a_closed_pipe_is_quiet(hs):
    reader, writer = os.pipe()
    os.close(reader)
    assert hs.run("query", "river", capture_output=False, stdout=writer, stderr=subprocess.PIPE).stderr == ""


def test_status(hs, shared):
    [status] = hs.json("status")
    wanted = {"engine": "hare-mini", "folders": [str(shared[0] / "docs")], "chunks_waiting": 0, "format": 3}
    assert wanted.items() <= status.items()
    assert status["disk_bytes"] > status["state_bytes"] > 0
    assert "1 damaged" in hs.run("status").stdout
    assert "skipped (damaged)" in hs.run("status", "docs/photo.jpg").stdout
    assert ".env (secret)" in hs.run("status", "docs").stdout


def test_open_passes_the_name_as_one_argument(hs, shared):
    done = hs.run("query", "walrus", "--open", env={**os.environ, "EDITOR": "printf '<%s>'"})
    assert done.stdout == f"<+1><{shared[0]}/docs/{HOSTILE_NAME}>"


def test_tail_says_what_it_resumed_past(hs, tmp_path):
    log = write(tmp_path / "a.log", GARDEN)
    hs.run("tail", log)
    append(log, INVOICE)
    assert f"resumed past {len(GARDEN)} bytes, indexed {len(INVOICE)} bytes" in hs.run("tail", log).stderr
    assert re.fullmatch(rf"{log}:1  [01]\.\d\d  {GARDEN}", hs.run("tail", log, "-q", "growing flowers").stdout)
    hs.run("tail", log, "-q", "medieval siege warfare", status=1)
    hs.run("forget", log)


def test_a_pipe_is_kept_until_it_is_forgotten(hs, shared):
    kept = shared[0] / "home" / "streams" / "call"
    assert "indexed 16 bytes" in hs.run("tail", "-", "--name", "call", input="Hello, narwhals.").stderr
    running = hs.start("tail", "-", "--name", "call", "--watch", "-q", "growing flowers", "--json")
    print(GARDEN, end="", file=running.stdin, flush=True)
    assert running.next_json()["line"] == 2
    running.stdin.write("Flowers grow well here")
    running.stdin.close()
    assert (running.next_json()["line"], running.ended()) == (3, 0)
    hs.run("index")
    assert names(hs.json("query", "narwhal", "--mode", "keyword")) == ["call"]
    assert kept.read_text() == f"Hello, narwhals.\n{GARDEN}Flowers grow well here"
    hs.run("forget", "call")
    assert not kept.exists()


def test_settings_are_defaults_that_flags_override(app, cli, docs):
    for n in range(4):
        write(docs / f"{n}.md", f"{n}. {BATTERY}")
    app.index(docs)
    settings = Path(os.environ["HSEARCH_CONFIG"])
    write(settings, 'no-daemon = true\r\n[query]\r\nlimit = 2\r\nmode = "keyword"\r\ntype = "md"'.encode("utf-8-sig"))
    assert [len(cli.json("query", "battery", *flags)) for flags in ([], ["-n3"])] == [2, 3]
    for text, message in {
        "[query]\nlimti = 2": "query.limti is not a setting",
        "trust-remote-code = true": "not a setting",
        "include-secrets = true": "not a setting",
        "exclude = 3": "list of strings",
        "idle-minutes = 'long'": "must be a number",
        "limit = ": "config.toml",
    }.items():
        settings.write_text(text)
        assert message in cli.fails("query", "battery")
    settings.write_text("")


def test_help_and_a_warm_query_import_nothing_heavy(hs):
    for arguments in (["--help"], ["query", "--help"], ["completions", "zsh"], ["query", "battery"]):
        imports = hs.run(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}).stderr
        modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
        assert "typer" in modules
        assert modules.isdisjoint({"torch", "numpy", "transformers", "lancedb", "pyarrow", "numba", "pydantic"})


def with_mcp(entry, session):
    """Starts the server as a desktop app would, from its entry in the settings."""

    async def run():
        parameters = mcp.StdioServerParameters(**{**entry, "env": {"PATH": "/nowhere", **entry["env"]}})
        async with mcp.Client(parameters) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                if not result.is_error:  # An assistant reads the text, not the data.
                    assert json.loads(result.content[0].text) == result.structured_content
                return result.content[0].text if result.is_error else result.structured_content

            await session(call, (await client.list_tools()).tools)

    asyncio.run(run())


def entry_of(hs, *options):
    return json.loads(hs.run("mcp", "--print-config", *options).stdout)["mcpServers"]["hsearch"]


def test_mcp(hs, shared):
    docs = shared[0] / "docs"

    async def session(call, tools):
        assert {tool.name for tool in tools} == {"search", "lines", "list", "events", "read", "status"}
        assert all(field["description"] for tool in tools for field in tool.input_schema["properties"].values())
        assert all(len(tool.output_schema["properties"]) > 3 for tool in tools)
        hit = (await call("search", query="battery life"))["hits"][0]
        assert None not in hit.values() and "marks" not in hit
        lines = await call("read", **{key: hit[key] for key in ("path", "start_line", "end_line")})
        assert lines["text"] == hit["text"]
        assert (await call("status"))["folders"] == [str(docs)]
        assert (await call("status", path=str(docs / "photo.jpg")))["reason"] == "damaged"
        for path in (docs / ".env", docs / ".." / "none.toml", docs / "photo.jpg", docs):
            assert "not an indexed file" in await call("read", path=str(path))
        for arguments, message in (
            ({"path": str(docs)}, "no argument path"),
            ({"types": ["md", "documents"]}, 'the type "documents"'),
            ({"paths": ["Documents"]}, "lists the indexed folders"),
            ({"paths": [str(shared[0] / "home")]}, "nothing of"),
            ({"paths": [str(docs / ".env")]}, "nothing of"),
            ({"mode": "psychic"}, "mode"),
        ):
            assert message in await call("search", query="battery", **arguments)
        assert (await call("search", query="battery", types=["pdf"]))["hits"] == []

    with_mcp(entry_of(hs), session)


def test_mcp_keeps_to_its_globs_and_names_nothing_that_is_kept_out(app, cli, docs):
    for name in ("lawyer.md", "therapy/a.md", "private/diary.md", "payslip.txt", ".hidden.md", "open.md"):
        write(docs / name, "A wombat.\n" if name == "open.md" else "A wombat and a numbat.\n")
    write(docs / "film.md", bytes(99))
    app.index(docs, exclude=["therapy/"])
    app.forget(docs / "lawyer.md")

    async def session(call, tools):
        assert not re.search("lawyer|therapy", str(await call("status")))
        status = await call("status", path=str(docs))
        assert [skip["path"] for skip in status["skipped_paths"]] == [str(docs / "film.md")]
        for name in ("lawyer.md", "therapy/a.md", "therapy", "private", "private/diary.md", "payslip.txt", "absent.md"):
            assert (await call("status", path=str(docs / name)))["state"] == "not indexed"
            assert "not an indexed file" in await call("read", path=str(docs / name))
        (docs / "link.md").symlink_to(docs / "private/diary.md")
        assert "not an indexed file" in await call("read", path=str(docs / "link.md"))
        assert (await call("read", path=str(docs / "open.md")))["text"] == "A wombat."
        page = await call("search", query="wombat numbet", mode="keyword", globs=["*"])
        assert ([hit["path"] for hit in page["hits"]], page["corrections"]) == ([str(docs / "open.md")], [])

    with_mcp(entry_of(cli, "--glob", "*.md", "--glob", "!private/"), session)


def test_mcp_lists_the_events_of_indexed_logs_alone(app, cli, docs, tmp_path):
    for name in ("app.log", "private.log", "lawyer.log"):
        write(docs / name, app_log())
    app.index(docs)
    app.forget(docs / "lawyer.log")
    outside = write(tmp_path / "outside.log", app_log())

    async def session(call, tools):
        listed = await call("events", query="level>=error", since="18:05", new=True)
        assert [(event["count"], event["path"]) for event in listed["events"]] == [
            (n, str(docs / "app.log")) for n in (5, 1)
        ]
        assert len((await call("events", paths=[str(docs)], around="18:05", limit=4))["events"]) == 4
        for path in (outside, docs / "private.log", docs / "lawyer.log", docs / "absent.log"):
            assert f"{path} has no indexed log" in await call("events", paths=[str(path)])

    with_mcp(entry_of(cli, "--glob", "!private.log"), session)


def test_mcp_pages_and_honours_the_settings(app, cli, docs):
    for n in range(20):
        write(docs / f"{n}.{'txt' if n else 'md'}", "".join(f"# Part {k}\n" + prose(3 * n + k, 16) for k in range(3)))
    app.index(docs)
    write(
        Path(os.environ["HSEARCH_CONFIG"]), '[query]\nlimit = 7\nmode = "keyword"\nglob = "!*.md"\n[mcp]\nper-file = 2'
    )

    async def session(call, tools):
        seen = []
        page = {"next_offset": 0}
        while "next_offset" in page:
            page = await call("search", query="river", offset=page["next_offset"])
            seen += [(hit["path"], hit["start_line"]) for hit in page["hits"]]
            assert len(page["hits"]) == 7 or "next_offset" not in page
        assert len(set(seen)) == len(seen) == 38
        files = {"query": "river", "per_file": 1, "limit": 50, "globs": ["*"]}
        first = await call("search", **files)  # So many hits are more than one reply can hold.
        assert len(first["hits"] + (await call("search", offset=first["next_offset"], **files))["hits"]) == 19
        assert (await call("search", query="stream"))["hits"] == []

    with_mcp(entry_of(cli), session)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("query two words", 'query "two words"'),
        ("query -n 3 it's $5 now docs -l", """query -n 3 'it'"'"'s $5 now' docs -l"""),
        ("search x", "query x"),
        ("serach for this docs -l", 'query "for this" docs -l'),
        ("some_words", "query some_words"),
        ("when it broke", 'query "when it broke"'),
        ("qeury x", "query x"),
        ("./docs", "index ./docs"),
        ("watch", "index --watch"),
        ("forgot it", 'query "forgot it"  Or did you mean: hsearch forget it'),
    ],
)
def test_a_slip_gets_the_command_that_was_meant(hs, typed, meant):
    assert hs.fails(*typed.split()).endswith(f"hsearch {meant}")


def test_help_has_examples_that_parse(hs):
    assert "query" in hs.run("help").stdout
    assert "--per-file" in hs.run("help", "query").stdout
    assert "quote" not in hs.fails("query", "x", "no/where")
    group = typer.main.get_command(app_module.app)
    for command in commands_of(group):
        assert command.examples
        for example in command.examples:
            group.commands[command.name].make_context(command.name, shlex.split(re.split(" [<>] ", example)[0])[2:])


def test_ripgreps_flags(hs):
    [whole] = hs.json("query", "river", "-n1", "-C3", "-i", "docs/long.txt", "--mode", "keyword")
    for flags, before, after in ((["-A2"], 0, 2), (["-B1"], 1, 0), (["-C3", "-A", 1], 3, 1)):
        [hit] = hs.json("query", "river", "-n1", "docs/long.txt", "--mode", "keyword", *flags)
        assert (hit["before"], hit["after"]) == (whole["before"][::-1][:before][::-1], whole["after"][:after])
    passages = len(hs.json("query", "river", "--mode", "keyword", "-n99", "--per-file", 99))
    assert hs.run("query", "river", "-c", "--mode", "keyword").stdout == f"docs/long.txt:{passages}\n"
    assert hs.run("query", "tulip", "-c0").stdout == "docs/garden.txt\x001\n"
    assert "\x1b[1;31mtulip" in hs.run("query", "tulip", "--color=always", env=os.environ | {"NO_COLOR": "1"}).stdout
    assert "\x1b" not in in_a_terminal("query", "tulip", "--color", "never")
    assert "\x1b[1;31mtulip" in hs.run("query", "tulip", "--color=always", "--vimgrep", "--since=yesterday").stdout
    lines = "".join(f"12:00:0{n} INFO step{n}\n" for n in range(9))
    shown = hs.run("tail", "-iq", '"step4"', "-A1", "-B2", input=lines).stdout
    assert re.findall(r"step(\d)", shown) == ["2", "3", "4", "5"]


def test_vimgreps_column_counts_from_the_lines_start(app, cli, docs):
    line = prose(0, 90).replace("\n", " ") + "a zebra " + prose(1, 9).replace("\n", " ")
    app.index(write(docs / "a", f"Title\n{line}\n"))
    shown = cli.run("query", "zebra", "--mode", "keyword", "--vimgrep", "--no-daemon", cwd=docs).stdout
    assert shown.startswith(f"a:2:{line.encode().index(b'zebra') + 1}:")


def test_like_takes_a_line_and_then_paths(hs):
    assert "remote.md" not in hs.run("query", "--like", "docs/notes/remote.md:3:7", "-l", "--all").stdout
    assert hs.run("query", "--like", "docs/garden.txt", "docs/notes", "-l", "--all").stdout == "docs/notes/remote.md\n"
    assert "every argument is a path" in hs.fails("query", "tulips", "--like", "docs/garden.txt")
    assert "give a file" in hs.fails("query", "--like", "docs")
    assert "say what to find" in hs.fails("query")


def test_a_pipes_name_works_as_a_path_and_its_summary_comes_once(hs):
    said = hs.run("tail", "-", "--name", "chat", "--watch", input="Hello, ocelots.\n").stderr
    assert said.count("indexed 16 bytes") == said.count("in all") == 1
    assert names(hs.json("query", "hello", "chat")) == ["chat"]
    assert hs.json("status", "chat")[0]["state"] == "indexed"
    assert hs.json("index", "chat")[0]["files_unchanged"] == hs.json("tail", "chat")[0]["files"][0]["lines"] == 1
    assert hs.json("query", "--like", "chat:1")
    hs.run("forget", "chat")


def test_an_indexed_file_that_becomes_a_link_or_a_key_is_not_read(app, docs, tmp_path):
    swapped = write(docs / "sub" / "a", GARDEN)
    keyed = write(docs / "b", GARDEN)
    app.index(docs)
    swapped.parent.rename(tmp_path / "old")
    swapped.parent.symlink_to(write(tmp_path / "private" / "a", BATTERY).parent)
    write(keyed, "-----BEGIN PRIVATE KEY-----\nAAAA\n")
    for path in (swapped, keyed):
        with pytest.raises(Exception, match=r"not an indexed file|only a key"):
            app.call("read", path=str(path), start_line=1, end_line=9)
