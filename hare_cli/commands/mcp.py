import typer

from . import common


def mcp(context: typer.Context, no_daemon: common.NoDaemon = False) -> None:
    """Serve search to an assistant, over the Model Context Protocol on stdio."""
    from hare_cli.resident.mcp_server import build_server

    build_server(common.client_of(context, no_daemon)).run()
