"""Turns the settings file's flags into defaults for the commands' options."""

from typing import Any

from hare_cli.errors import HsearchError
from hare_cli.system.settings import settings_path

from .describe import Command

# Consent is given for one model at a time. The rest would change what a script's command prints or does.
_NOT_SETTABLE = {"trust-remote-code", "json", "watch", "open", "name", "files-with-matches", "null", "vimgrep"}
_NOT_SETTABLE |= {"include-secrets", "from-start", "like", "unlike", "count", "print", "print-config", "log"}
# These run a program, or send text away.
_NOT_SETTABLE |= {"exec", "judge"}
# These hold only while the file says so. As a flag's default, each folder would remember them for good.
_READ_APART = {"exclude", "hidden"}
_SEARCHING = {"browse", "mcp"}  # These take the [query] table too.


def defaults_for(commands: list[Command], flags: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A key at the top applies to every command that has that option, and one in a [command] table to it alone."""
    tables = {name: table for name, table in flags.items() if isinstance(table, dict)}
    general = {key: value for key, value in flags.items() if key not in tables}
    unknown = general.keys() | (tables.keys() - {command.name for command in commands})
    defaults: dict[str, dict[str, Any]] = {}
    for command in commands:
        own, inherited = tables.get(command.name, {}), tables.get("query", {}) if command.name in _SEARCHING else {}
        options = {flag[2:]: option for option in command.options for flag in _long(option.flags)}
        unknown = unknown - options.keys() | {f"{command.name}.{key}" for key in own.keys() - options.keys()}
        defaults[command.name] = {
            options[key].name: [value] if options[key].repeats and not isinstance(value, list) else value
            for key, value in (general | inherited | own).items()
            if key in options and key not in _READ_APART
        }
    if unknown:
        raise HsearchError(f"{settings_path()}: {min(unknown)} is not a setting")
    return defaults


def _long(flags: list[str]) -> list[str]:
    return [flag for flag in flags if flag.startswith("--") and flag[2:] not in _NOT_SETTABLE][:1]
