"""Secrets that their own form gives away: tokens with their issuer's prefix, and passwords in addresses."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .values import (
    Finder,
    is_placeholder,
    is_random,
)

_PREFIXES = r"""
    gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt|sa|c)[-_] xox[abceprs]- xapp-\d- sk- [sr]k_(?:live|test)_ whsec_ AIza
    ya29\. GOCSPX- hf_ npm_ pypi-Ag SG\. do[opr]_v1_ shp(?:at|ca|pa|ss)_ hv[sb]\. tskey- dckr_pat_ gsk_ xai- pplx-
    lin_api_ ntn_ sq0(?:atp|csp)- ATATT PMAK- sbp_ dapi xkeysib- AGE-SECRET-KEY-1 eyJ \d{8,10}:AA
    """.split()  # noqa: SIM905
_PREFIX = "|".join(_PREFIXES)
_AWS = "A[KS]IA"
_HOOK = r"hooks\.slack\.com/(?:services|workflows)/|discord(?:app)?\.com/api/webhooks/"
_HASH = r"\$(?:1|2[abxy]|5|6|y|apr1|argon2i?d?|scrypt)\$"
_TOKEN = re.compile(
    rf"""(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=\dm)|(?<=%3D)|(?<=%20)|(?<=/bot))
    (?: (?:{_PREFIX})(?P<rest>[\w-]++(?:[.+/=][\w-]++)*+=*+\.?\Z|[\w-]++(?:[.+=][\w-]++)*+=*+)
      | {_AWS}(?P<aws>[A-Z0-9]{{1,16}}+)(?![A-Za-z0-9])
      | (?:{_HOOK})(?P<hook>[\w/-]++)
      | {_HASH}(?P<hash>[\w./$=,+]++) )""",
    re.VERBOSE | re.ASCII,
)


def _tokens(line: str, growing: bool) -> Iterator[Span]:
    for found in _TOKEN.finditer(line):
        kind = str(found.lastgroup)
        rest, cut_short = found[kind], growing and found.end() == len(line)
        if kind == "aws":
            secret = len(rest) == 16 or (cut_short and len(rest) > 1)
        elif len(rest) < 20:
            secret = cut_short and not re.fullmatch(r"[a-z_.=-]*", rest)
        else:  # not a name such as hf_hub_download_and_extract
            secret = not re.fullmatch(r"([a-z]+\d*[_.=-]+)+[a-z]*\d*|[xX_.-]+|[A-Z_]+_[A-Z_]+", rest)
        if secret:
            start = found.start("hook") if kind == "hook" else found.start()
            yield start, found.end() - found[0].endswith(".")


_URL = re.compile(
    r"""://[^\s:/@"'<>]{0,100}+(?:@[\w.-]{1,100}+)?:(?!\d{1,5}(?:[/?#,"'\s]|\Z))
        (?: (?P<whole>@?[^\s"'<>@]{1,500}+(?:@[^\s"'<>@/,;]{0,99}+
                (?:(?<!\.[a-z]{2})(?<![a-z]{3})/[^\s"'<>@/.]{1,9}+)?(?=@)){0,3}+)
            @[\w\[${<] | (?P<cut>[^\s"'<>]{1,500}+)\Z )
    | ://(?P<token>[\w-]{20,500}+)@
    | \w:(?P<dsn>[^\s:"']{1,200})@(?:tcp|unix)\(""",
    re.VERBOSE,
)


def _urls(line: str, growing: bool) -> Iterator[Span]:
    for found in _URL.finditer(line):
        kind = str(found.lastgroup)
        value = found[kind]
        if is_placeholder(value) or value.lower() in ("pass", "pw", "pwd", "passwd", "password"):
            continue
        if is_random(value) if kind == "token" else growing or kind != "cut":
            yield found.span(kind)


FINDERS = [
    Finder(rf"(?:^|[^A-Za-z0-9]|\\n|\dm|%3D|%20|/bot)(?:(?:{_PREFIX})[\w-]|{_AWS}[A-Z0-9]|{_HOOK}|{_HASH})", _tokens),
    Finder(r"://[^\s:/]*:[^\s]*[^\s\d/]|://[\w-]{20,}@|@(?:tcp|unix)\(", _urls),
]
