"""Replaces each secret in a text with a mask. Lines keep their numbers, and the result is the same however it is cut.

Some secrets run over several lines, so a `Carry` says what the lines so far have opened.
"""

import re
from functools import lru_cache

from hare_cli.files.compression import SUFFIX
from hare_cli.types import Span

from .hints import has_a_cue, hinted_lines
from .labels import PASSWORD
from .rules import RULES
from .seeds import start_of_last_run
from .shapes import is_like_a_password
from .values import MASK, REACH, Carry, State

_BY_NAME = {rule.name: rule for rule in RULES}
_LEAD = 80  # A secret can stand this many characters before its hint, as in "hunter22 is the password".
_UNLIKE_A_WORD = re.compile(r"""[\d!@#$%^&*+~"“„«]|(?<!\w)['‘]|[a-z][A-Z]""")

# What word processors put for spaces and quotes.
_PLAIN = {"\u00a0": " ", "\u202f": " ", "“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "‘": "'", "’": "'"}
_EXTENSION = re.compile(rf"(?<=.)(?:\.[A-Za-z][A-Za-z0-9]{{0,4}})?(?:{SUFFIX})?\Z")
_JOINED_TO_LABEL = re.compile(rf"(?i)(?:{PASSWORD}|(?<![a-z])pwd?)[_-]([^\s_()]+)")


def mask(text: str, carry: Carry | None = None, growing: bool = False) -> tuple[str, Carry | None]:
    """`text` starts on a line. If it is `growing`, its last line may be cut short, and half a secret is masked too."""
    spans, carry = find_secrets(text, carry, growing)
    return covered(text, spans), carry


def mask_field(name: str, value: str) -> str:
    """Mask a value whose name stands apart from it, as in parsed JSON."""
    label = f'"{" ".join(name.split())}": "'
    line = label + value.replace('"', "'").replace("\\", "/").replace("\n", " ") + '"'
    spans = [(max(0, start - len(label)), end - len(label)) for start, end in find_secrets(line)[0] if end > len(label)]
    if "\n" in value:
        spans += find_secrets(value)[0]
    return covered(value, spans)


@lru_cache(maxsize=20_000)  # A search asks for the name of each file that it ranks.
def mask_name(name: str) -> str:
    """Mask the name of a file, a folder or a member. Its slashes and its extensions stay."""
    parts = name.split("/")
    stems = [_EXTENSION.sub("", part, count=1) for part in parts]
    if not has_a_hint("\n".join([*stems, *(stem.replace("_", " ").replace("-", " ") for stem in stems)])):
        return name
    return "/".join(_mask_stem(stem) + part[len(stem) :] for stem, part in zip(stems, parts, strict=True))


def _mask_stem(stem: str) -> str:
    spans = find_secrets(stem)[0]
    for found in _JOINED_TO_LABEL.finditer(stem):  # In a name, an underscore or a hyphen stands for a space.
        if is_like_a_password(found[1]) and re.search(r"[A-Za-z]{4}|[!@#$%]", found[1]) and "-" not in found[1]:
            spans.append(found.span(1))
    return covered(stem, spans)


def has_a_hint(text: str) -> bool:
    """False means that the text holds no secret, and announces none."""
    return bool(hinted_lines(_plain_bytes(text)))


def _plain_bytes(text: str) -> bytes:
    """Encode the text with plain spaces and quotes, and so with as many characters as before."""
    if not text.isascii():
        for typeset, plain in _PLAIN.items():
            text = text.replace(typeset, plain)
    return text.encode(errors="surrogatepass")


def find_secrets(text: str, carry: Carry | None = None, growing: bool = False) -> tuple[list[Span], Carry | None]:
    """Give the spans to mask, which may overlap, and what is open at the end of the text."""
    data = _plain_bytes(text)
    states = {name: state for name, state in carry.states if name in _BY_NAME} if carry else {}
    hinted = hinted_lines(data)
    upcoming = sorted(hinted, reverse=True)
    spans: list[Span] = []
    bytes_done = 0
    characters_done = 0
    while bytes_done < len(data):
        start = bytes_done
        while upcoming and upcoming[-1] < start:
            upcoming.pop()
        if not states:
            if not upcoming:
                break
            start = upcoming[-1]
            characters_done += len(data[bytes_done:start].decode(errors="surrogatepass"))
        end = data.find(b"\n", start)
        raw = data[start:end] if end >= 0 else data[start:]
        line = raw.decode(errors="surrogatepass")
        found, states = _in_line(line, hinted.get(start, []), states, growing and end < 0)
        spans += [(characters_done + first, characters_done + last) for first, last in found if first < last]
        bytes_done = start + len(raw) + 1
        characters_done += len(line) + 1
    return spans, Carry(tuple(sorted(states.items()))) if states else None


def _in_line(
    line: str, rules: list[int], before: dict[str, State], growing: bool
) -> tuple[list[Span], dict[str, State]]:
    """Apply the rules that earlier lines have opened, and those whose hints are on this line."""
    spans: list[Span] = []
    after: dict[str, State] = {}
    for name, state in before.items():
        follows = _BY_NAME[name].follows
        found, following = follows(line, state, growing) if follows else ([], None)
        spans += found
        if following:
            after[name] = following
    for number in rules:
        rule = RULES[number]
        if rule.find:
            spans += rule.find(line, growing)
        if rule.opens and not (rule.is_a_block and rule.name in after):
            opened = rule.opens(line)
            if opened:
                after[rule.name] = opened
    return spans, after


def settled_length(masked: str, carry: Carry | None) -> int:
    """Say how much of an unfinished line, already masked, no later text can mask in another way."""
    if carry and any(_BY_NAME[name].is_a_block for name, _ in carry.states if name in _BY_NAME):
        return 0
    end = masked[-REACH:]
    is_suspect = (
        carry is not None
        or MASK in end
        or has_a_cue(_plain_bytes(end))
        or has_a_hint(end)
        or "echo " in end
        or "printf " in end
    )
    if is_suspect:
        length = max(0, len(masked) - REACH)
    else:
        unusual = _UNLIKE_A_WORD.search(masked, max(0, len(masked) - _LEAD))
        length = min(len(masked) - len(end) + start_of_last_run(end), unusual.start() if unusual else len(masked))
    word = re.match(r"[!-~]*", masked[max(0, length - 4096) : length][::-1])
    return length - len(word[0] if word else "")


def covered(text: str, spans: list[Span]) -> str:
    """Put one mask in the place of each run of spans that touch."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]
