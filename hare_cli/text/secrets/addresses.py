"""Passwords inside addresses, as in `postgres://app:secret@db/app`."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .shapes import is_placeholder, is_random

HINT = r"://[^\s:/]*:\S*[^\s\d/]|://[^\s:/]*:\d+@|://[\w-]{20,}@|@(?:tcp|unix)\(|jdbc:oracle"
_USER = re.compile(r"""://[^\s:/@"'<>\[]{0,100}+(?:@[\w.-]{1,100}+)?:""")
_REST = re.compile(r"""(?:(?!://)[^\s"]){1,500}+""")
_HOST = re.compile(r"@(?=[\w\[${<])")
# A port, and then a path, a query or the end. An @ further on belongs to those.
_PORT = re.compile(r"""(?:\d{1,5}|\$?\{[\w.]*\}|\$\w+|%[sd]|port)(?:[/,')>]|\?\w+=|\Z)""")
_OTHER_FORMS = re.compile(
    r"""://(?P<token>[\w-]{20,500}+)@|\w:(?P<go>[^\s:"']{1,200})@(?:tcp|unix)\("""
    r"""|jdbc:oracle:\w+:\w+/(?P<oracle>[^\s@]{1,200})@"""
)


def find(line: str, growing: bool) -> Iterator[Span]:
    """Give what stands between a user's name and a host. People often fail to escape it, so it may hold anything."""
    for user in _USER.finditer(line):
        rest = _REST.match(line, user.end())
        if not rest or _PORT.match(rest[0]):
            continue
        password = _before_host(rest[0])
        if password is None and growing and rest.end() == len(line) and not rest[0][0].isdigit():
            password = rest[0]
        if password and _is_a_password(password):
            yield user.end(), user.end() + len(password)
    for found in _OTHER_FORMS.finditer(line):
        kind = str(found.lastgroup)
        if is_random(found[kind]) if kind == "token" else _is_a_password(found[kind]):
            yield found.span(kind)


def _before_host(rest: str) -> str | None:
    """Take all up to the last @ that comes before the address's path or query."""
    password = None
    for sign in _HOST.finditer(rest):
        if password is not None and re.search(
            r"(?:\.[a-z]{2,}|[a-z]{3}|:\d+)[/?,;']", rest[len(password) : sign.start()]
        ):
            break
        password = rest[: sign.start()]
    return password


def _is_a_password(value: str) -> bool:
    return not is_placeholder(value) and value.lower() not in ("pass", "pw", "pwd", "passwd", "password")
