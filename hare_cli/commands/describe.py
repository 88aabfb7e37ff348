"""The app's commands and options as plain data, for completions, the reference and the settings file."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    name: str  # of the parameter
    flags: list[str]
    help: str
    value: str  # what it takes; empty for a switch
    choices: list[str]
    repeats: bool
    default: Any


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    arguments: list[Option]
    options: list[Option]
    examples: list[str]


def commands_of(group: Any) -> list[Command]:
    """Describe each command of a Click group, with its arguments, its options and the examples in its epilog."""
    commands = []
    for name, command in group.commands.items():
        params = [(param.param_type_name, _option(param)) for param in command.params]
        arguments = [option for kind, option in params if kind == "argument"]
        options = [option for kind, option in params if kind == "option"]
        commands.append(Command(name, command.help, arguments, options, command.epilog.split("\n\n")[1:]))
    return commands


def _option(param: Any) -> Option:
    """Describe one of Click's parameters, which is an option or an argument."""
    choices = [str(choice) for choice in getattr(param.type, "choices", [])]
    is_a_switch = getattr(param, "is_flag", False)
    value = "" if is_a_switch else (param.metavar or "|".join(choices) or param.name.upper())
    flags = sorted(param.opts, key=len) + param.secondary_opts
    if not choices and "|" in value:  # The choices are listed only in the metavar.
        choices = value.split("|")
    return Option(param.name, flags, param.help or "", value, choices, param.multiple, param.default)
