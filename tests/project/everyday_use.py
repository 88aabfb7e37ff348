"""Runs the everyday commands on a folder, and prints what each answered as JSON. `test_privacy.py` traces this."""

import json
import subprocess
import sys

HSEARCH = [sys.executable, "-P", "-m", "hare_cli"]


def run(*arguments):
    return subprocess.run([*HSEARCH, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def search_as_an_assistant(query):
    with subprocess.Popen([*HSEARCH, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send(id=1, method="initialize", params=client)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "search", "arguments": {"query": query}})
        return server.stdout.readline()


def main(folder, log):
    answers = {}
    try:
        run("index", folder)
        answers["query"] = run("query", "wombat invoice", "-l")
        answers["heard"] = run("query", '"plumber"', "-l")
        run("query", "when to plant flowers", "--rerank", "--all")
        answers["tail"] = run("tail", log, "-q", "the database is failing")
        answers["mcp"] = search_as_an_assistant("tulip bulbs")
    finally:
        run("stop")
    print(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
