import typer

from hare_cli.api import Hsearch

from . import common


def mcp(context: typer.Context, no_daemon: common.NoDaemon = False) -> None:
    """Serve search to an assistant, over the Model Context Protocol on stdio."""
    from hare_cli.mcp import build_server

    build_server(Hsearch(resident=common.is_resident(context, no_daemon))).run()
