"""Passwords inside addresses, as in `postgres://app:secret@db/app`."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .shapes import is_placeholder, is_random

HINT = r"://[^\s:/]*:\S*[^\s\d/]|://[^\s:/]*:\d+@|://[\w-]{20,}@|@(?:tcp|unix)\(|jdbc:oracle"
_UP_TO_PASSWORD = re.compile(r"""://[^\s:/@"'<>\[]{0,100}+(?:@[\w.-]{1,100}+)?:""")
_REST_OF_URL = re.compile(r"""(?:(?!://)[^\s"]){1,500}+""")
_AT_BEFORE_HOST = re.compile(r"@(?=[\w\[${<])")
# A port, and then a path, a query or the end. An @ further on belongs to those.
_PORT = re.compile(r"""(?:\d{1,5}|\$?\{[\w.]*\}|\$\w+|%[sd]|port)(?:[/,')>]|\?\w+=|\Z)""")
# The end of a host's name or port, and the character that starts a path, a query or the next item of a list.
_END_OF_HOST = re.compile(r"(?:\.[a-z]{2,}|[a-z]{3}|:\d+)[/?,;']")
_OTHER_FORMS = re.compile(
    r"""://(?P<token>[\w-]{20,500}+)@|\w:(?P<go>[^\s:"']{1,200})@(?:tcp|unix)\("""
    r"""|jdbc:oracle:\w+:\w+/(?P<oracle>[^\s@]{1,200})@"""
)


def find(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each password or token in the URLs and connection strings on a line.

    A password stands between "user:" and "@host". People often fail to escape it, so it may hold any character. If the
    line is still `growing`, the host may not have been written yet, and all that follows "user:" counts.
    """
    for user in _UP_TO_PASSWORD.finditer(line):
        rest = _REST_OF_URL.match(line, user.end())
        if not rest or _PORT.match(rest[0]):
            continue
        password = _password_before_host(rest[0])
        if password is None and growing and rest.end() == len(line) and not rest[0][0].isdigit():
            password = rest[0]
        if password and _is_a_password(password):
            yield user.end(), user.end() + len(password)
    for found in _OTHER_FORMS.finditer(line):
        # The group that matched is a token in place of a URL's user, or the password in a Go or Oracle address.
        kind = str(found.lastgroup)
        is_secret = is_random(found[kind]) if kind == "token" else _is_a_password(found[kind])
        if is_secret:
            yield found.span(kind)


def _password_before_host(after_user: str) -> str | None:
    """Return the password from the part of a URL that follows "user:", or None if no "@host" follows.

    The password may itself hold an @, so it runs to the last one: "p@ss@db/app" gives "p@ss". An @ in the path or the
    query doesn't count: "secret@example.org/?from=bo@example.org" gives "secret".
    """
    password = None
    for at_sign in _AT_BEFORE_HOST.finditer(after_user):
        if password is not None:
            since_previous_at_sign = after_user[len(password) : at_sign.start()]
            if _END_OF_HOST.search(since_previous_at_sign):
                break  # The previous @ led to the host, so this one is in the path or the query.
        password = after_user[: at_sign.start()]
    return password


def _is_a_password(value: str) -> bool:
    """Say whether a URL's password is a real one, and neither a placeholder nor the word "password" itself."""
    return not is_placeholder(value) and value.lower() not in ("pass", "pw", "pwd", "passwd", "password")
