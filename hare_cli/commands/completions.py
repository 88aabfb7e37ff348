"""Static completion scripts, made from the app. Pressing Tab starts no Python at all."""

import re
import shlex
from collections.abc import Iterator
from typing import Annotated, Literal

import typer

from .describe import Command, Option, commands_of

Shell = Literal["bash", "zsh", "fish"]


def completions(
    context: typer.Context, shell: Annotated[Shell, typer.Argument(metavar="bash|zsh|fish", help="Which shell.")]
) -> None:
    """Print a shell's completion script."""
    writer = {"bash": _bash_script, "zsh": _zsh_script, "fish": _fish_script}[shell]
    print("\n".join(writer(commands_of(context.find_root().command))))


def _takes_path(option: Option) -> bool:
    return any(word in option.value for word in ("PATH", "FILE", "FOLDER", "DIR"))


def _bash_script(commands: list[Command]) -> Iterator[str]:
    """Yield the lines of a bash script that completes these commands, their flags and their choices, or else paths."""
    yield "# Made by `hsearch completions bash`."
    yield "_hsearch() {"
    yield "    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} command words"
    yield '    for command in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do [[ $command == -* ]] || break; done'
    yield '    case "$command $last $word" in'
    yield f"""        " "*) words="{" ".join(command.name for command in commands)} --help --version" ;;"""
    for command in commands:
        for option in command.options:
            if option.choices:
                cases = "|".join(f'"{command.name} {flag} "*' for flag in option.flags)
                yield f"""        {cases}) words="{" ".join(option.choices)}" ;;"""
        flags = " ".join(flag for option in command.options for flag in option.flags)
        yield f"""        "{command.name} "*" -"*) words="{f"{flags} --help".strip()}" ;;"""
        for argument in command.arguments:
            if argument.choices:
                yield f"""        "{command.name} "*) words="{" ".join(argument.choices)}" ;;"""
    yield "    esac"
    yield '    COMPREPLY=($(compgen -W "$words" -- "$word"))'
    yield "}"
    yield "complete -o default -F _hsearch hsearch"


def _zsh_action(option: Option) -> str:
    """Say how zsh completes an option's value: from a list, as a path, or not at all."""
    if option.choices:
        return f"({' '.join(option.choices)})"
    return "_files" if _takes_path(option) else " "


def _zsh_script(commands: list[Command]) -> Iterator[str]:
    """Yield the lines of a zsh script that completes these commands, their flags and their values, with help."""
    yield "#compdef hsearch"
    yield "# Made by `hsearch completions zsh`."
    yield "local context state state_descr line"
    yield "local -a commands=("
    yield from (f"    {shlex.quote(f'{command.name}:{command.help}')}" for command in commands)
    yield ")"
    yield "_arguments --help --version --no-daemon \\"
    yield "    '1:command:{_describe command commands}' '*::argument:->rest' && return"
    yield "[[ $state == rest ]] && case $words[1] in"
    for command in commands:
        yield f"    {command.name}) _arguments -s \\"
        for option in command.options:
            text = re.sub(r"([\[\]:])", r"\\\1", option.help)
            value = f":{option.name}:{_zsh_action(option)}" if option.value else ""
            star = "*" if option.repeats else ""
            for flag in option.flags:
                spec = shlex.quote(f"{star}{flag}[{text}]{value}")
                yield f"        {spec} \\"
        for argument in command.arguments:
            star = "*" if "..." in argument.value else ""
            spec = shlex.quote(f"{star}:{argument.name}:{_zsh_action(argument)}")
            yield f"        {spec} \\"
        yield "        --help ;;"
    yield "esac"


def _fish_script(commands: list[Command]) -> Iterator[str]:
    """Yield the lines of a fish script that completes these commands, their flags and their values, with help."""
    yield "# Made by `hsearch completions fish`."
    yield "complete -c hsearch -f -l help"
    for command in commands:
        yield f"complete -c hsearch -f -n __fish_use_subcommand -a {command.name} -d {shlex.quote(command.help)}"
        start = f"complete -c hsearch -n '__fish_seen_subcommand_from {command.name}'"
        for option in (*command.arguments, *command.options):
            words = [
                f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}"
                for flag in option.flags
                if flag[0] == "-"
            ]
            if option.value:
                if words:  # A flag requires its value. An argument has no flag.
                    words.append("-r")
                words.append("-F" if _takes_path(option) else "-f")
            if option.choices:
                words.append(f"-a '{' '.join(option.choices)}'")
            yield f"{start} {' '.join(words)} -d {shlex.quote(option.help)}"
    yield "complete -c hsearch -f"
