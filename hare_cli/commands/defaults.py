"""Turns the settings file's flags into defaults for the commands' options."""

from typing import Any

from hare_cli.errors import HsearchError
from hare_cli.system.settings import settings_path

from .describe import Command, Option

# Consent is given for one model at a time. The rest would change what a script's command prints or does.
_NOT_SETTABLE = {"trust-remote-code", "json", "watch", "open", "name", "files-with-matches", "null", "vimgrep"}
_NOT_SETTABLE |= {"include-secrets", "from-start", "like", "unlike", "count", "print", "print-config", "log"}
_NOT_SETTABLE |= {"regex", "lines", "save"}
# These run a program, or send text away.
_NOT_SETTABLE |= {"exec", "judge", "ray"}
# These belong to one alert, or to one question about logs.
_NOT_SETTABLE |= {"at-least", "silent", "notify", "new", "timeline", "around"}
# These hold only while the file says so. As a flag's default, each folder would remember them for good.
_READ_APART = {"exclude", "hidden"}
_SEARCHING = {"browse", "mcp"}  # These take the [query] table too.


def defaults_for(commands: list[Command], flags: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return each command's defaults, by the names of its parameters.

    A key at the top applies to every command that has that option, and one in a [command] table to it alone.

    `flags` comes from the settings file. Other commands that search take the [query] table too. Raise HsearchError for
    a key that no command lets the file set.
    """
    tables = {name: table for name, table in flags.items() if isinstance(table, dict)}
    general = {key: value for key, value in flags.items() if key not in tables}
    unknown = general.keys() | (tables.keys() - {command.name for command in commands})
    defaults: dict[str, dict[str, Any]] = {}
    for command in commands:
        table = tables.get(command.name, {})
        inherited = tables.get("query", {}) if command.name in _SEARCHING else {}
        options = _settable_options(command)
        unknown -= options.keys()
        unknown |= {f"{command.name}.{key}" for key in table if key not in options}
        defaults[command.name] = {}
        for key, value in (general | inherited | table).items():
            # Those that are read apart are valid, but are applied elsewhere.
            if key in options and key not in _READ_APART:
                needs_a_list = options[key].repeats and not isinstance(value, list)
                defaults[command.name][options[key].name] = [value] if needs_a_list else value
    if unknown:
        raise HsearchError(f"{settings_path()}: {min(unknown)} is not a setting")
    return defaults


def _settable_options(command: Command) -> dict[str, Option]:
    """Return the options that the file may set, each under its key: its first long flag, without the dashes."""
    options = {}
    for option in command.options:
        keys = [flag[2:] for flag in option.flags if flag.startswith("--") and flag[2:] not in _NOT_SETTABLE]
        if keys:
            options[keys[0]] = option
    return options
