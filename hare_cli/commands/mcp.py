import json
import sys
from typing import Annotated

import typer

from hare_cli.api import Hsearch

from . import common, searching
from .launching import launch_command, launch_variables


def mcp(
    context: typer.Context,
    print_config: Annotated[
        bool, typer.Option("--print-config", help="Print the entry for an assistant's settings, and exit.")
    ] = False,
    limit: searching.Limit = 10,
    per_file: searching.PerFile = 3,
    mode: searching.ModeOption = "hybrid",
    glob: searching.Globs = None,
    types: searching.Types = None,
    since: searching.Since = None,
    until: searching.Until = None,
    engine: common.Engine = None,
    model: common.Model = None,
    dims: common.Dims = None,
    device: common.DeviceOption = "auto",
    no_daemon: common.NoDaemon = False,
) -> None:
    """Serve search to an assistant, over the Model Context Protocol on stdio. The options are its defaults.

    Its globs hold for every tool, whatever the assistant asks for.
    """
    if print_config:
        program, *arguments = launch_command() + [word for word in sys.argv[1:] if word != "--print-config"]
        entry: dict[str, object] = {"command": program, "args": arguments}
        variables = launch_variables()
        if variables:
            entry["env"] = variables
        print(json.dumps({"mcpServers": {"hsearch": entry}}, indent=2))
        return

    from hare_cli.mcp.notes import hear
    from hare_cli.mcp.parameters import Defaults
    from hare_cli.mcp.server import build_server

    resident = common.is_resident(context, no_daemon)
    hsearch = Hsearch(resident=resident, engine=engine, model=model, dims=dims, device=device, on_event=hear)
    build_server(hsearch, Defaults(limit, per_file, mode, glob or (), types or (), since, until)).run()
