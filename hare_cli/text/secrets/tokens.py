"""Secrets that their form gives away: tokens with their issuer's prefix, webhooks' addresses and password hashes."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

_PREFIXES = r"""
    gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt|sa|c)[-_] xox[abceprs]- xapp-\d- sk- [sr]k_(?:live|test)_ whsec_ AIza
    ya29\. GOCSPX- hf_ npm_ pypi-Ag SG\. do[opr]_v1_ shp(?:at|ca|pa|ss)_ hv[sb]\. tskey- dckr_pat_ gsk_ xai- pplx-
    lin_api_ ntn_ sq0(?:atp|csp)- ATATT PMAK- sbp_ dapi xkeysib- AGE-SECRET-KEY-1 eyJ \d{8,10}:AA [xyz]prv nsec1 r8_
    """.split()  # noqa: SIM905
_PREFIX = "|".join(_PREFIXES)
_AWS = "A[KS]IA"
_HOOK = r"hooks\.slack\.com/(?:services|workflows)/|discord(?:app)?\.com/api/webhooks/"
_HASH = r"\$(?:1|2[abxy]|5|6|y|apr1|argon2i?d?|scrypt)\$"

HINT = rf"(?:^|[^A-Za-z0-9]|\\n|\dm|%3D|%20|/bot)(?:(?:{_PREFIX})[\w-]|{_AWS}[A-Z0-9]|{_HOOK}|{_HASH})"
_TOKEN = re.compile(
    rf"""(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=\dm)|(?<=%3D)|(?<=%20)|(?<=/bot))
    (?: (?:{_PREFIX})(?P<rest>[\w-]++(?:[.+/=][\w-]++){{0,20}}+=*+\.?\Z|[\w-]++(?:[.+=][\w-]++)*+=*+)
      | {_AWS}(?P<aws>[A-Z0-9]{{1,16}}+)(?![A-Za-z0-9])
      | (?:{_HOOK})(?P<hook>[\w/-]++)
      | {_HASH}(?P<hash>[\w./$=,+]++) )""",
    re.VERBOSE | re.ASCII,
)
_A_NAME = re.compile(r"([a-z]++\d*+[_.=-]++)++[a-z]*\d*|[xX_.-]+|[A-Z_]+")  # such as hf_hub_download_and_extract


def find(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each secret that its form gives away, such as an access token that starts with "ghp_".

    AWS keys, password hashes and the secret part of a webhook's address count too. If the line is `growing`, which
    means that it is still being written, the start of one is enough at its end.
    """
    for found in _TOKEN.finditer(line):
        kind = str(found.lastgroup)
        rest = found[kind]
        is_cut_short = growing and found.end() == len(line)
        if kind == "aws":
            is_secret = len(rest) == 16 or (is_cut_short and len(rest) > 1)
        elif len(rest) < 20:
            is_secret = is_cut_short and not re.fullmatch(r"[a-z_.=-]*", rest)
        else:
            is_secret = not _A_NAME.fullmatch(rest)
        if is_secret:
            start = found.start("hook") if kind == "hook" else found.start()
            yield start, found.start() + len(found[0].removesuffix("."))
