"""Secrets that a sentence gives away, as in "the wifi password is sunflower"."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .extents import end_of_word, quoted_at, trimmed, word_at
from .labels import KEY, PASSWORD, PIN, SURE
from .prose import FUNCTION_WORDS, is_a_remark, is_a_topic, is_inflected, plain_word
from .shapes import (
    STRONG_HINT,
    is_a_public_id,
    is_a_strong_password,
    is_like_a_password,
    is_placeholder,
    is_plainly_code,
    is_random,
)
from .values import MASK

_LABEL = rf"{SURE}|\bpwd?\b|\btoken|\bsecret|\bclave"
IS = "is|was|will be|are|ist|lautet|war|est|es|era|é|è|är|jest|adalah|là|это"
_CHANGED = "(?:changed?|set|reset|updated?) to|to|auf"
_ATTACHED_IS = "[是为為は는은]"
# After a doubtful label such as "secret", only a value that is no ordinary word counts.
STATED_HINT = (
    rf"(?i:(?:{SURE}|\bpwd?\b)(?:[*_]*(?: \S+){{0,7}} (?:{IS}|to|auf)[ :,]|'s |[.,;] it|\s?{_ATTACHED_IS})"
    rf"|(?:token|secret|clave)\b.* (?:{IS}|to)[:,]? (?:now )?\S*(?:[\d!@#$%^&*+~]|(?-i:[a-z][A-Z])))"
)
_STATED = re.compile(
    rf"(?i)(?P<label>{_LABEL})(?:[*_]{{0,2}}(?P<whose>(?: [^\s=]{{1,40}}(?<![.;!?])){{0,7}}?) "
    rf"(?:(?P<verb>{IS})|{_CHANGED})|(?P<short>'s|[.,;] it(?:'s| is)))"
    r"(?: (?:now|still|just|simply|currently|actually|always|jetzt|maintenant|ahora|set to|changed to))?[:,]? +(?:- )?"
    rf"|(?:{SURE})\s?(?P<attached>{_ATTACHED_IS})[:：]?\s?"
)
# Only words like these may stand between a label and its verb, when the value is an ordinary word.
_WHOSE = re.compile(
    r"(?i) (?:has been|was|is|for|to|of|on|at|für|vom|pour|du|de|del|do|da|di|para|voor|wi-?fi|wlan)\b| \("
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|when|unless|whether|once|until|where|an?|no|each|every|any|wenn|si)(?: \S+){0,3} \Z"
)
_OWNED = re.compile(r"(?i)\b(?:my|our|wi-?fi|wlan|guest|router|temporary|his|her|mein|mon|mi)\b")
_ENDS_CLAUSE = frozenset(
    """and but so if for with until btw please now again as in all no thanks then which when today
    und aber bitte et mais y pero e""".split()  # noqa: SIM905
)

BESIDE_HINT = (
    rf"""(?i:{SURE}|\bpwd?|\bpass|token|secret|bearer|basic)\**(?: +[-–—] +|[ \t]+)(?:["'`]"""
    rf"""|\S*(?:[\d!@#$%^&*+~]|[a-z][A-Z]))"""
    rf"|(?i:{SURE}|\bpwd?)\**(?: +[-–—] +|[ \t]+)\S+(?:\s*$| to )"
)
_BESIDE = re.compile(
    rf"(?i)(?:(?P<password>{PASSWORD}|\bpwd?|\bpass(?= \S+\s*\Z))|{KEY}|token|secret|bearer|basic)\*{{0,2}}"
    r"(?:(?P<dash> {1,3}[-–—] {1,3})|[ \t]{1,40}+)"
)
_HEADS_NOTE = re.compile(r"[\s>*•-]*+(?:[\w-]{1,20} ){0,2}")
_GIVES_IT = re.compile(r"(?i)(?:\b(?:with|and|use|using|mit|avec|con)(?: the| dem| le| la)?|\buser(?:name)? \S+,?) \Z")

_TO_OPEN = re.compile(r" to (?:open|unlock|unzip|decrypt|extract|join|log|sign|get in)")
_THING = re.compile(r"(?i)(?:manager|field|box|prompt|file|link|hash|hint|form|page|dialog|option|vault|store)s?")

BEFORE_HINT = rf"(?i: (?:is|as) (?:the|my|our|your) (?:\S+ )?(?:\S+ )?(?:{PASSWORD}))"
_BEFORE = re.compile(rf"(?i)(?<!\S)(\S{{4,64}}+) (?:is|as) (?:the|my|our|your) (?:\S{{1,20}} ){{0,2}}(?:{PASSWORD})")

MENTIONED_CUE = "(?i:log ?in|credentials|sqlplus|/user:)"
_MENTION = re.compile(rf"(?i:{PASSWORD})|{MENTIONED_CUE}")
MENTIONED_HINT = rf"(?:{_MENTION.pattern}).*(?:{STRONG_HINT})"
_LONG_WORD = re.compile(r"""[^\s"'`,;:|=/<>()\[\]{}.\\]{8,}""")

PIN_CUE = rf"(?i:{PIN})(?:[^A-Za-z]|$)"
PIN_HINT = rf"{PIN_CUE}.*\d[ -]?\d[ -]?\d"
_PIN = re.compile(
    rf"(?i)(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?P<label>{PIN})(?![a-z])"
    rf"(?P<between>(?: ?\([^()]{{1,30}}\)| (?:for|of|on|to|für|de|du)(?: [^\s:=]{{1,20}}){{1,5}}?)?"
    rf"""[*"'\\]{{0,3}}(?: ?[:=：#>は是]| [-–|]| (?:{IS}|{_CHANGED})(?: now| still)?:?))?[ \t*"'`\\]{{0,12}}+"""
    r"(?P<number>\d{3,4}(?: \d{3,4})?|\d{5,12}|\d{1,3}(?:-\d{1,3}){1,5}|\d(?: \d){3,7})(?![\w]|[.,/:-]\d)"
)
_OF_ELECTRONICS_OR_POST = re.compile(
    r"(?i)gpio|irq|connector|header|arduino|\b(?:led|bit|mask|output|input|india|road|nagar|delhi|mumbai|address|apt)\b"
)


def find_stated(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each secret that follows a label and a verb, as in "the password is hunter22".

    `growing`, which says that the line is unfinished, is passed to every masking rule. This one doesn't need it.
    """
    at = 0
    while found := _STATED.search(line, at):
        span = _stated_secret(line, found)
        if span:
            yield span
        # The match may hold a second label, so after a miss the search goes on from just inside it.
        at = span[1] if span else found.start() + 2


def _stated_secret(line: str, found: re.Match[str]) -> Span | None:
    """Return the span of the secret after a matched label and verb, such as "password is", or None if none follows.

    The match's group `whose` holds any words between the two, `short` a form such as "'s", and `attached` a Chinese,
    Japanese or Korean verb or particle, which no space need follow.
    """
    if found["short"] == "'s" and found["label"] == "passwd":  # That is the program's name.
        return None
    start = found.end()
    label_names_a_password = bool(
        re.fullmatch(rf"(?i){PASSWORD}|pwd?|(?:wi-?fi|network) key|.* (?:answer|word)", found["label"] or "")
    )
    # The verb is about the label itself: "the password for the shed is", and not "the password policy is".
    is_direct = not found["whose"] or bool(_WHOSE.match(found["whose"]))
    quoted = quoted_at(line, start)
    if quoted and quoted.is_closed:
        value = line[quoted.start : quoted.end]
        is_sure = (label_names_a_password or found["attached"]) and is_direct and len(value) < 100
        if is_placeholder(value) or is_plainly_code(value) or not (is_sure or is_like_a_password(value)):
            return None
        return quoted.start, quoted.end
    word = word_at(line, start)
    if found["attached"]:
        word = re.split(r"[^!-~]", word)[0]
    if word.startswith("**"):
        start += 2
        word = word[2:].partition("**")[0]
    value = trimmed(word)
    if not value or MASK in value or is_placeholder(value):
        return None
    if re.fullmatch(r"[A-Z]+\d*-[a-z]+ed", value):  # As in "MD5-encrypted".
        return None
    if is_like_a_password(value) or (found["attached"] and len(value) >= 6):
        is_sure = label_names_a_password or found["attached"] or (is_direct and not value.isdigit() and len(value) >= 8)
        return (start, end_of_word(line, start, value)) if is_sure else None
    if not (label_names_a_password and is_direct):
        return None
    return _password_of_ordinary_words(line, found, start)


def _password_of_ordinary_words(line: str, found: re.Match[str], start: int) -> Span | None:
    """Return the span of a password made of ordinary words at `start`, as in "my password is amber kettle", or None.

    `found` matched the label and its verb. The words must end their clause, and not be what is often said of a
    password, such as "expired".
    """
    before = line[max(0, found.start() - 60) : found.start()]
    is_owned = bool(_OWNED.search(before[-25:] + (found["whose"] or "")))
    is_a_change = bool(re.search(r"(?i)\b(?:changed|set|reset|updated)\b", before[-30:] + found[0]))
    verb = (found["verb"] or "").lower()
    # "If the password is ..." and a bare "password to ..." state none. Before the Portuguese "é", "a" means "the".
    if (_SUPPOSED.search(before) and verb != "é") or verb == "are" or not (verb or found["short"] or is_a_change):
        return None
    words: list[str] = []
    end = start
    for word in re.finditer(r"\S+", line[start : start + 150].partition("**")[0]):
        text = trimmed(word[0])
        if plain_word(text) in _ENDS_CLAUSE or not text[:1].isalnum():
            break
        if plain_word(text) in FUNCTION_WORDS or len(words) == 8 or not re.fullmatch(r"[\w.'-]+[!?]*", text):
            return None
        words.append(text)
        end = start + word.start() + len(text)
        if text != word[0] or text.endswith(("!", "?")):
            break
    if not words or end - start < 4:
        return None
    if found["short"] == "'s" and is_a_topic(words[0]):  # As in "the password's length".
        return None
    if len(words) == 1:
        is_described = is_a_remark(words[0]) or (is_inflected(words[0]) and not is_owned)
    else:
        is_described = any(map(is_inflected, words[:2])) or (len(words) < 4 and any(map(is_a_remark, words)))
    if is_described:
        return None
    return (start, end) if verb or is_owned or len(words) == 1 else None


def find_beside_label(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each secret that follows its label after only a space or a dash, as in "password hunter22"."""
    at = 0
    while found := _BESIDE.search(line, at):
        span = _secret_beside_label(line, found)
        if span:
            yield span
        at = span[1] if span else found.end()


def _secret_beside_label(line: str, found: re.Match[str]) -> Span | None:
    """Return the span of the value just after a matched label, or None if it is only the sentence's next word.

    A value that looks like a secret is usually enough. An ordinary word needs more evidence, such as "use the password
    ... to open", or a user's name before the label.
    """
    start = found.end()
    before = line[max(0, found.start() - 60) : found.start()]
    quoted = quoted_at(line, start)
    if quoted:
        start = quoted.start
    value = line[start : quoted.end] if quoted and quoted.is_closed else trimmed(word_at(line, start))
    span = start, end_of_word(line, start, value)
    if not value or value[0] in " ,)([{<-" or MASK in value or is_placeholder(value):
        return None
    if is_a_public_id(found[0], value):
        return None
    # The label is another word, such as "token" or "API key", so the value must look generated or strong.
    if not found["password"]:
        is_a_key = re.fullmatch(r"[\w.~+/=-]+", value) and is_random(value)
        return span if is_a_key or is_a_strong_password(value) else None
    if found["password"].lower() == "pass":
        return span if is_a_strong_password(value) or (_GIVES_IT.search(before) and is_like_a_password(value)) else None
    if " " not in value and is_like_a_password(value) and not re.match(r"[A-Za-z_]+[=(]", value):
        return span
    if quoted:
        return span if quoted.is_closed and _GIVES_IT.search(before) and len(value) < 100 else None
    if value.isalpha() and _GIVES_IT.search(before) and _TO_OPEN.match(line, span[1]):
        return None if is_a_remark(value) or is_inflected(value) or _THING.fullmatch(value) else span
    ends_line = len(line) < span[1] + 20 and not line[span[1] :].strip()
    if not ends_line or len(value) < 5 or is_a_remark(value) or is_inflected(value):
        return None
    is_a_note = found["dash"] and _HEADS_NOTE.fullmatch(before) and not value.istitle()
    follows_user = re.search(r"(?i)\b(?:user(?:name)?|login):? \S+,? (?:and )?\Z", before)
    return span if is_a_note or follows_user else None


def find_before_label(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of the password in a sentence such as "hunter22 is the password"."""
    for found in _BEFORE.finditer(line):
        value = found[1].strip("\"'`")
        is_quoted = len(value) == len(found[1]) - 2 and found[1][0] != "`"
        if is_like_a_password(value) or (is_quoted and not is_placeholder(value)):
            start = line.index(value, found.start())
            yield start, start + len(value)


def find_after_mention(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each unmistakable password within 100 characters after a mention of a password or a login."""
    at = 0
    while mention := _MENTION.search(line, at):
        at = mention.end()
        for word in _LONG_WORD.finditer(line, at, at + 200):
            if word.start() > mention.end() + 100:
                break
            if is_a_strong_password(word[0]):
                yield word.span()


def find_pins(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each PIN or door code. Pins in electronics, postal PINs and the verb "pin" don't count."""
    for found in _PIN.finditer(line):
        label = found["label"].lower()
        number = found["number"]
        if label.startswith("pin"):
            around = line[max(0, found.start() - 80) : found.end() + 40]
            if len(number) < 4 or _OF_ELECTRONICS_OR_POST.search(around):
                continue
            between = found["between"] or ""
            takes_an_object = found["label"] == "pin" and not between.strip()  # As in "pin 2048 pages".
            pins_to_something = " to" in between and not re.search(r"(?i)chang|set", around)
            is_a_verb = takes_an_object or pins_to_something
            if is_a_verb and not re.search(r"(?i)card|sim|phone|bank|debit|visa|door", around):
                continue
        yield found.span("number")
