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
    """Return the text with its secrets masked, and the carry to pass in with the text that follows.

    `text` must start at the start of a line. `carry` says what earlier lines left open, such as a private key. If the
    text is `growing`, its last line may be cut short, and the first part of a secret is masked too.
    """
    spans, carry = find_secrets(text, carry, growing)
    return replace_with_masks(text, spans), carry


def mask_field(name: str, value: str) -> str:
    """Mask a value whose name stands apart from it, as in parsed JSON.

    The two are written as one line, `"name": "value"`, so that the rules can read the name as a label.
    """
    label = f'"{" ".join(name.split())}": "'
    # Each replacement keeps the length, so that offsets in the line still fit the value.
    line = label + value.replace('"', "'").replace("\\", "/").replace("\n", " ") + '"'
    spans_in_line, _ = find_secrets(line)
    spans = [(max(0, start - len(label)), end - len(label)) for start, end in spans_in_line if end > len(label)]
    # Secrets of several lines, such as private keys, are found only with their line breaks in place.
    if "\n" in value:
        spans += find_secrets(value)[0]
    return replace_with_masks(value, spans)


@lru_cache(maxsize=20_000)  # A search asks for the name of each file that it ranks.
def mask_name(name: str) -> str:
    """Mask the name of a file, a folder or a member. Its slashes and its extensions stay."""
    parts = name.split("/")
    stems = [_EXTENSION.sub("", part, count=1) for part in parts]
    # A quick test spares most names the full search for secrets.
    if not has_a_hint("\n".join([*stems, *(stem.replace("_", " ").replace("-", " ") for stem in stems)])):
        return name
    return "/".join(_mask_stem(stem) + part[len(stem) :] for stem, part in zip(stems, parts, strict=True))


def _mask_stem(stem: str) -> str:
    """Mask the secrets in a file's name without its extension, such as the one in "password_hunter22"."""
    spans = find_secrets(stem)[0]
    for found in _JOINED_TO_LABEL.finditer(stem):  # In a name, an underscore or a hyphen stands for a space.
        if is_like_a_password(found[1]) and re.search(r"[A-Za-z]{4}|[!@#$%]", found[1]) and "-" not in found[1]:
            spans.append(found.span(1))
    return replace_with_masks(stem, spans)


def has_a_hint(text: str) -> bool:
    """Say whether any rule's hint matches the text. If none does, it holds no secret and announces none."""
    return bool(hinted_lines(_plain_bytes(text)))


def _plain_bytes(text: str) -> bytes:
    """Encode the text as UTF-8, with typographic spaces and quotes made plain. No character changes its offset."""
    if not text.isascii():
        for typeset, plain in _PLAIN.items():
            text = text.replace(typeset, plain)
    return text.encode(errors="surrogatepass")


def find_secrets(text: str, carry: Carry | None = None, growing: bool = False) -> tuple[list[Span], Carry | None]:
    """Return the spans of the secrets in the text, and the carry that says which rules are still open at its end.

    Spans count characters, and may overlap. Only the lines that match a hint are read, and those that follow while a
    rule is open. If the text is `growing`, its last line may be cut short.
    A rule finds one kind of secret, and its hint is a quick pattern for likely lines. It is open while it expects
    more on later lines, as inside a private key. `carry` is what the call for the text before returned.
    """
    data = _plain_bytes(text)
    states = {name: state for name, state in carry.states if name in _BY_NAME} if carry else {}
    hinted = hinted_lines(data)
    hinted_starts_left = sorted(hinted, reverse=True)
    spans: list[Span] = []
    bytes_done = 0
    characters_done = 0
    while bytes_done < len(data):
        start = bytes_done
        while hinted_starts_left and hinted_starts_left[-1] < start:
            hinted_starts_left.pop()
        # No rule is open, so jump to the next line that has a hint.
        if not states:
            if not hinted_starts_left:
                break
            start = hinted_starts_left[-1]
            characters_done += len(data[bytes_done:start].decode(errors="surrogatepass"))
        end = data.find(b"\n", start)
        raw = data[start:end] if end >= 0 else data[start:]
        line = raw.decode(errors="surrogatepass")
        is_unfinished = growing and end < 0
        found, states = _apply_rules(line, hinted.get(start, []), states, is_unfinished)
        spans += [(characters_done + first, characters_done + last) for first, last in found if first < last]
        bytes_done = start + len(raw) + 1
        characters_done += len(line) + 1
    return spans, Carry(tuple(sorted(states.items()))) if states else None


def _apply_rules(
    line: str, hinted_rules: list[int], open_before: dict[str, State], growing: bool
) -> tuple[list[Span], dict[str, State]]:
    """Return the spans of the secrets on one line, and the states of the rules that are open after it, by name.

    First apply the rules that earlier lines left open, and then `hinted_rules`, which are indexes into RULES.
    A rule finds one kind of secret. It is open while it expects more on later lines, as inside a private key.
    `hinted_rules` are those whose quick pattern matched this line, and `growing` says that the line is unfinished.
    """
    spans: list[Span] = []
    open_after: dict[str, State] = {}
    for name, state in open_before.items():
        follows = _BY_NAME[name].follows
        found, next_state = follows(line, state, growing) if follows else ([], None)
        spans += found
        if next_state:
            open_after[name] = next_state
    for rule_index in hinted_rules:
        rule = RULES[rule_index]
        if rule.find:
            spans += rule.find(line, growing)
        # Inside a table or a key, a line that looks like a new start doesn't restart the rule.
        if rule.opens and not (rule.is_a_block and rule.name in open_after):
            opened = rule.opens(line)
            if opened:
                open_after[rule.name] = opened
    return spans, open_after


def settled_length(masked: str, carry: Carry | None) -> int:
    """Return how many characters at the start of an unfinished, masked line are safe to pass on.

    Text that is appended later can't change how those are masked. More is held back if the line's end suggests a
    secret, and the cut never falls inside a word.
    `masked` is the line so far, with its secrets already hidden. `carry` says what earlier lines left open. Inside a
    private key or a table of secrets any part of the line may yet be masked, so the result is 0.
    """
    if carry and any(_BY_NAME[name].is_a_block for name, _ in carry.states if name in _BY_NAME):
        return 0
    tail = masked[-REACH:]
    is_suspect = (
        carry is not None
        or MASK in tail
        or has_a_cue(_plain_bytes(tail))
        or has_a_hint(tail)
        or "echo " in tail
        or "printf " in tail
    )
    if is_suspect:
        length = max(0, len(masked) - REACH)
    else:
        # Hold back what later words could reveal as a secret: "hunter22" before "is the password", or the first
        # words of a wallet's seed phrase.
        unusual = _UNLIKE_A_WORD.search(masked, max(0, len(masked) - _LEAD))
        length = min(len(masked) - len(tail) + start_of_last_run(tail), unusual.start() if unusual else len(masked))
    backwards_from_cut = masked[max(0, length - 4096) : length][::-1]
    cut_word = re.match(r"[!-~]*", backwards_from_cut)
    return length - len(cut_word[0] if cut_word else "")


def replace_with_masks(text: str, spans: list[Span]) -> str:
    """Replace each span of the text with a mask. Spans that touch or overlap share one mask."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]
