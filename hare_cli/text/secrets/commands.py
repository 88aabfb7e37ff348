"""Secrets whose place in a command, a call, a header or some markup says what they are."""

import re
from collections.abc import Iterator

from hare_cli.types import Span

from .extents import end_of_word, quoted_at, word_at
from .labels import DRESSING, SURE
from .prose import is_a_description, is_a_remark, is_a_topic, is_inflected
from .shapes import is_a_jumble, is_a_secrets_variable, is_like_a_password, is_placeholder, is_plainly_code, is_random
from .values import MASK, Find

# Each pattern in this file ends where the secret, or its opening quote, starts.

# Commands, each with what comes just before its password.
_OPTIONS = {
    r"sshpass|mysql\w*|mariadb\w*|7z[az]?|unrar|rar": "-p",
    "sshpass|mongo|mongosh|mongodump|mongorestore|(?:docker|podman|az|oc|cf|registry) login|useradd": "-p ",
    "sqlcmd|bcp|zip|unzip|mosquitto_pub|mosquitto_sub|ipmitool": "-P ",
    "redis-cli": "-a ",
    r"ldapsearch|ldapadd|ldapmodify|add-\w+-password": "-w ",
    "keytool|jarsigner": "-(?:store|key)pass ",
    "openssl": "(?:-k |-pass(?:in|out|word)? pass:)",
    "ssh-keygen": "-[NP] ",
    "smbclient": r"-U ?[^\s%]{1,60}%",
    "curl|lftp": r"""(?:-u|--user|-a|--auth)[ =]?["']?[^\s:"']{0,100}:""",
    "htpasswd": r"-\w*b\w* \S{1,100} \S{1,60} ",
    "nmcli": r"(?:password|wifi-sec\.psk) ",
}
_READS_A_PASSWORD = r"sudo -S|chpasswd|passwd --stdin|--password-stdin|--passphrase-fd|--with-token|cryptsetup"
COMMAND_HINT = (
    rf"\b(?:{'|'.join(_OPTIONS)})\b.* (?:-|password|wifi-sec)|-(?i:password|passwd|passphrase|pass|token"
    rf"|secret|api-?key) "
    rf"|{_READS_A_PASSWORD}|requirepass|masterauth|snmp-server|SecureString|(?:password|secret) [05789] "
    rf"|login \S+ password"
    r"|wpa_passphrase|net use|(?:ENV|setx|setenv) \w+ "
)
COMMAND_CUE = (
    rf"\b(?:{'|'.join(_OPTIONS)})\b|{_READS_A_PASSWORD}"
    "|masterauth|snmp-server|SecureString|net use"
)
COMMANDS = [
    *(rf"\b(?:{command})\b[^|;]{{0,300}}? {option}" for command, option in _OPTIONS.items()),
    r"(?<=\S )--?(?!ask-|no-)(?:[a-z]{1,20}-){0,3}(?i:password|passwd|passphrase|pass|token|secret"
    r"|api-?key) (?![A-Z_]+(?:\W|\Z)|(?:pass|env|file):)",
    rf"""\b(?:echo|printf)(?: -n| '%s')? (?=[^|]{{1,200}}\|.{{0,200}}?(?:{_READS_A_PASSWORD}))(?:["']?\w+:)?""",
    r"\A\s*+(?:requirepass|masterauth) |snmp-server community |\b(?:password|secret) [05789] (?=\S+\s*\Z)",
    r"ConvertTo-SecureString (?:-String )?|\b(?:machine \S{1,100} +|\A\s*+)login \S{1,100} +password +",
    r"(?:\bwpa_passphrase |(?<![a-z] )\bnet user |\bnet use .{1,200}? /user:)(?!SSID)\S{1,60} (?!/)",
    r"\b(?:ENV|setx|setenv) [A-Z_]{0,40}(?:PASSWORD|SECRET|TOKEN|API_KEY) (?!=)",
]

_STRING = r"""(?:"[^"]{0,100}"|'[^']{0,100}'|[\w.]{1,40})"""
_A_QUOTE = r"""(?=[bN]?\\?["'])"""
_SIGNS_IN = r"login|authenticate|sign_?in\w*|\w*BasicAuth|\w*Credentials?|PasswordAuthentication|basic_?auth|auth"
CALL_HINT = (
    rf"""(?i:(?:{_SIGNS_IN}|connect|getConnection)\s?=?\s?[(\[].*["']|(?:{SURE}|secret|token|_pass|_pwd|_key"""
    rf"""|_salt)["'\]]*(?:\s*[,(]\s*| )N?\\?["']"""
    r"|identified (?:by|with))"
)
CALL_CUE = r"(?i:_key|_salt|identified (?:by|with)|(?:login|auth\w*|sign_?in\w*|credentials?|connect\w*) ?=? ?[(\[])"
CALLS = [
    rf"(?i)(?<![a-z])(?:{_SIGNS_IN})(?:\(| ?= ?[(\[]){_STRING}, ?{_A_QUOTE}",
    rf"(?:getConnection|mysqli?_connect)\({_STRING}, ?{_STRING}, ?{_A_QUOTE}",
    rf"""(?:PASSWORD|SECRET|_KEY|_TOKEN|_SALT|_PASS|_PWD)["'] ?,\s{{0,40}}+{_A_QUOTE}"""
    r"""(?!.[\w.-]{1,60}_(?:KEY|TOKEN|SECRET)|.[A-Z_]+["'])""",
    # A call with only a label and a string sets the one to the other, unless the string names a second field.
    rf"""(?i)\w\( ?["'](?!-)[\w.-]{{0,40}}(?:{SURE}|[_.]secret|_salt)["'] ?,\s{{0,40}}+(?=["'][^"']{{4,200}}["'] ?\))"""
    rf"""(?!.[\w.-]{{0,40}}(?:{SURE}|user|name|mail|login|token|secret|key|salt|id|text)["'])""",
    rf"""(?i)\b(?:put|set\w{{0,12}}|add\w{{0,12}}|append|fill|type)\(["'][\w.#-]{{0,40}}(?:{SURE})["'], ?{_A_QUOTE}""",
    rf"(?:(?:\b(?:set|with|check|hash)_?|\.)(?i:{SURE})|\bPASSWORD)\({_A_QUOTE}",
    rf"(?:(?i:(?:with|login|encrypted|(?:user|role) \w{{1,40}}) password)|PASSWORD"
    rf"|#define \w{{0,40}}(?:SECRET|TOKEN|API_KEY)"
    rf"|IDENTIFIED(?: WITH \w+)? BY|(?<=' )identified by) {_A_QUOTE}",
]

_MARKUP_LABEL = rf"{SURE}|secret|token"
MARKUP_HINT = rf"""(?i:(?:{_MARKUP_LABEL}|<pass|<pwd)(?:>|[ "'\\].*(?:value|>)|</))"""
_ELEMENT = re.compile(
    rf"""(?i)<(?:[\w:.-]{{0,40}}(?:{_MARKUP_LABEL})|pass|pwd)(?: [^<>]{{0,200}}(?<!/))?>"""
    rf"""|<\w{{1,20}} (?:name|key)=["'][\w.-]{{0,60}}(?:{_MARKUP_LABEL})["']>"""
    rf"""|(?:{SURE}):?</(?:key|name|td|th|dt|b|strong)>\s?<(?:string|value|td|dd|code)>"""
)
_CONTENT = re.compile(r"<!\[CDATA\[(.{1,500}?)\]\]>|([^<>]{1,500}+)(?=</)|(\w[^<>\s]{0,499}+)\Z")
_VALUE_ATTRIBUTE = re.compile(
    rf""""""
    rf"""(?i)(?:{_MARKUP_LABEL})\\?["'](?: \w{{1,20}}="[^"]{{0,60}}"){{0,4}}?"""
    rf""",? ?\\?["']?value\\?["']? ?[:=] ?{_A_QUOTE}"""
)

HEADER_HINT = r"(?i:authorization\W*[:=,]|cookie\W{1,4}[\w.-]+=)"
_AUTHORIZATION = re.compile(
    rf"""(?i)authorization{DRESSING}[ \t]?[:=,][ \t]*+[\[\\"']*+(?:bearer|basic|token|digest|apikey"""
    rf"""|bot) +([\w.~+/=:-]++)"""
)
_COOKIES = re.compile(r"(?i)\bcookie\W{1,4}(?=[\w.-]{1,100}=)")
_COOKIE = re.compile(r"""=([^\s;"']++)""")


def argument_finder(patterns: list[str]) -> Find:
    """Build a function that finds the secret arguments on a line, such as the one after "--password ".

    Each of the patterns matches the text that announces a secret, and ends where the secret starts.
    """
    compiled = [re.compile(pattern) for pattern in patterns]

    def find(line: str, growing: bool) -> Iterator[Span]:
        """Yield the span of the argument after each match of the patterns, if that argument is a secret.

        `growing`, which says that the line is unfinished, is passed to every masking rule. This one doesn't need it.
        """
        for pattern in compiled:
            at = 0
            while found := pattern.search(line, at):
                span = _secret_argument(line, found.end(), found[0])
                if span:
                    yield span
                at = span[1] if span else found.end()

    return find


def _secret_argument(line: str, start: int, lead: str) -> Span | None:
    """Return the span of the quoted or one-word argument at `start`, or None if it is no secret.

    `lead` is the text just before it that announced a secret, such as "--password ".
    """
    quoted = quoted_at(line, start)
    if quoted:
        value = line[quoted.start : quoted.end]
        is_generated = len(value) >= 32 and is_a_jumble(value[2:])  # It may start as a placeholder does.
        # WordPress sets its keys with define('AUTH_KEY', '...'), where even a sentence is the secret.
        is_defined = "define(" in line[max(0, start - 100) : start]
        is_a_phrase = is_defined and lead.startswith(("_KEY", "_SALT")) and not is_placeholder(value)
        return (quoted.start, quoted.end) if is_generated or is_a_phrase or _may_be_a_secret(value) else None
    value = word_at(line, start).rstrip(";")
    for quote in "\"'`":
        if line.count(quote, max(0, start - 300), start) % 2:  # The whole command, or the user's name too, is quoted.
            value = value.partition(quote)[0]
    if not _may_be_a_secret(value) or value[0] in "-|<[=(" or is_plainly_code(value):
        return None
    if lead.startswith("-") and not is_like_a_password(value):  # A manual may speak of "the --password option".
        before = line[max(0, start - len(lead) - 20) : start - len(lead)].split()
        previous_word = before[-1] if before else ""
        is_a_manuals_word = re.match(r"option|flag|argument|param|switch|description|your-", value)
        if is_a_remark(value) or is_a_manuals_word or is_a_remark(previous_word):
            return None
    return start, end_of_word(line, start, value)


def _may_be_a_secret(value: str) -> bool:
    """Say whether a value could be a real secret, and isn't a mask, placeholder, variable, label or description."""
    if not value.strip() or value.startswith(MASK) or is_placeholder(value) or re.fullmatch(r"\$[a-z_]+", value):
        return False
    if re.fullmatch(rf"(?i)(?:{SURE}|token):? ?", value) or (value.isupper() and is_a_secrets_variable(value)):
        return False
    words = value.split()
    return len(words) < 3 or not is_a_description(words)


def find_in_markup(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each element's content, and of each `value` attribute, whose name says that it is a secret."""
    for element in _ELEMENT.finditer(line):
        content = _CONTENT.match(line, element.end())
        if not content or not content.lastindex:
            continue
        value = content[content.lastindex]
        # A <token> element may as well hold a word of a parsed text.
        is_doubtful = element[0].lower() == "<token>" and not is_like_a_password(value)
        if _may_be_a_secret(value) and not is_doubtful:
            yield content.span(content.lastindex)
    for attribute in _VALUE_ATTRIBUTE.finditer(line):
        span = _secret_argument(line, attribute.end(), attribute[0])
        if span:
            yield span


def find_in_headers(line: str, growing: bool) -> Iterator[Span]:
    """Yield the spans of the credentials in HTTP's Authorization and Cookie headers."""
    for found in _AUTHORIZATION.finditer(line):
        is_a_word = found[1].islower() and (is_a_remark(found[1]) or is_inflected(found[1]) or is_a_topic(found[1]))
        if _may_be_a_secret(found[1]) and not is_a_secrets_variable(found[1]) and not is_a_word:
            yield found.span(1)
    header = _COOKIES.search(line)
    if header:
        yield from (found.span(1) for found in _COOKIE.finditer(line, header.end()) if is_random(found[1]))
