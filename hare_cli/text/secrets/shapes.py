"""What a value looks like: a placeholder, a piece of code, a password that a person chose, or a generated key."""

import re

from .prose import NO_VALUE
from .values import MASK

_PLACEHOLDER = re.compile(
    r"""
      \$[({][\w{( ].* | \$[A-Z_][A-Z0-9_]* | \$\d | \$env:\w+ | %\w+% | %(\(\w+\))?[a-z] | @[A-Z_]+@ | :'?[a-z_]+'?
    | \{[{%].* | <[%?].* | \#?[(\[{<]+ [A-Za-z_ .:/'"!|=-]*+ \d? [)\]}>]+ | <[A-Za-z -]++
    | &(lt|\#x3C);[A-Za-z].* | \{(string|Object|Buffer)\b.*
    | \{\d\} | !(vault|secret|Ref|Sub) | [\W_]{0,5} | [*•●·._#?-]+ | .*(\*{4}|\.\.\.|…) | \\[nrt0]
    | (?i: (\w+[-_]){0,2}x{3,}([-_ ]x+)* | (your|insert|enter)[-_ ]?([a-z]+[-_ ]){0,3}(pass\w*|key|token|secret|here) )
    """,
    re.VERBOSE,
)
_PATH_OR_URL = re.compile(r"(~|\.\.?)/.*|/([a-z_.]+|[A-Z][a-z]+)/.*|[a-z]+://.*|[A-Z]:\\.*")
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_PARTS = frozenset(
    {"password", "passwd", "passphrase", "pass", "pwd", "pw", "secret", "token", "key", "apikey", "cred", "credentials"}
)
_EXPRESSION = re.compile(r"[&*!$@]*+(?P<name>[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+)(?P<rest>[(\[<].*|[?!])?")
_RECEIVER = re.compile(r"(self|this|cls|os|env|process|settings|config|conf|cfg|args|options|opts|req|request|var)\W")
_IN_WORDS = re.compile(r"(?:[A-Z]?[a-z]++|[A-Z]+(?![a-z])|[^\x00-\x7f]|[-_/.'])++")
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_SYMBOL = re.compile(r"[^A-Za-z0-9]")
_CHANGES_OF_KIND = re.compile(r"[a-z\d][^A-Za-z\d_(.]?[A-Z]|[A-Z]{2}[a-z]|\d[a-z]")
# Products, standards and numbered things, which have the shape of a weak password.
_NUMBERED_NAME = re.compile(
    r"""(?ix) (?: office|microsoft|windows|win|server|host|node|web|db|vm|pc|sprint|room|floor|build|release
    |version|step|phase|ticket|issue|python|java|ubuntu|iphone|sha|md|aes|rsa|ed|pbkdf|argon|base|utf|iso|rfc|cve
    |ssh|tls|ssl|tlsv|oauth|fido|wpa|ipv|http|pkcs|x|v|q|fy|u?int|float|log4j|policy|reset|covid )
    [-_#]? \d[\d.-]*+ (?:id|[a-z])? [!?]?
    | \d++[-.]?(?:bits?|bytes?|chars?|characters?|digits?|days?|hours?|min|minutes?|[kmg]b|st|nd|rd|th|fa|password)
    | \d{4}-\d\d-\d\d\S* | \d++(?:[.:/]\d++)++ | [\w.+-]++@[\w-]++(?:\.[a-z]{2,}+)++
    | \w++\.(?:py|c|h|js|txt|md|html|conf)"""
)
# A ticket's number or a line's anchor, which has all the kinds of character that a strong password has.
_REFERENCE = re.compile(
    r"(?i)(?:\w*bug|debian|alioth|launchpad|github|gitlab|jira|redmine|case|order|invoice|item|task|ref|pull)#\d+"
    r"|\w+#L\d+"
)
_KEY_ID = re.compile(r"(?:0x)?(?:[0-9A-F]{8}|[0-9A-F]{16}|[0-9A-F]{40})!?")
_STRONG_ALPHABET = re.compile(r"[^\W_](?:[^\W_]|[!@#$%^&*+?~-])*+|[!@#$%](?:[^\W_]|[!@#$%^&*+?~])++")

# An RE2 hint that matches in every word which `is_a_strong_password`.
STRONG_HINT = r"\d[^\s!#$%^&*@]*[!#$%^&*@]|[!#$%^&*@][^\s\d]*\d"


def is_placeholder(value: str) -> bool:
    """Say whether the value stands in for a secret, as `${DB_PASSWORD}`, `<token>`, `None` or a path does."""
    value = value[:200]
    if value.lower() in NO_VALUE or _PLACEHOLDER.fullmatch(value) or _PATH_OR_URL.fullmatch(value):
        return True
    return value.startswith("$") and is_a_secrets_variable(value[1:])


def is_a_secrets_variable(value: str) -> bool:
    """Say whether the value is an identifier that is named for a secret, such as `db_password` or `newToken`."""
    if not value.isidentifier() or any(map(str.isdigit, value[:-1])):
        return False
    return any(part.lower() in _SECRET_PARTS for part in _NAME_PARTS.findall(value))


def is_plainly_code(value: str) -> bool:
    """Say whether the value is an expression that nobody would choose as a password, such as `getpass()`."""
    found = _EXPRESSION.fullmatch(value)
    if not found:
        return False
    has_a_known_receiver = bool(_RECEIVER.match(value.lstrip("$&*")))  # As in `self.x` or `os.environ`.
    is_a_call_or_lookup = (found["rest"] or "").startswith(("()", '("', "('", '["', "['"))
    return has_a_known_receiver or is_a_call_or_lookup


def may_be_code(value: str) -> bool:
    """Say whether the value reads as a call, an item or an attribute, such as `Option<String>` or `user.password`."""
    found = _EXPRESSION.fullmatch(value)
    if not found:
        return False
    name = found["name"]
    if not _IN_WORDS.fullmatch(re.sub(r"[?:>]|(?<=[a-z])\d{1,3}(?=\b|_|[a-z]{4})", "", name)):
        return False
    if len(found["rest"] or "") > 1 or found["rest"] in ("(", "["):
        return True
    last = re.split(r"\.|->|::", name)[-1]
    return "->" in name or "::" in name or (last != name and is_a_secrets_variable(last))


def is_a_jumble(value: str) -> bool:
    """Say whether the value changes between cases and kinds of character more often than any name does."""
    start = value[:64]
    if len(value) < 10 or not value.isascii() or MASK in value or _PATH_OR_URL.fullmatch(start):
        return False
    # This is an attribute, or a name of three or more words in camel case.
    if re.match(r"\$?[a-z_]{3,}(\.|->)[a-z_]{3}|[A-Z\d]*+([A-Z]?[a-z]{2,}+\d*+){3,}\Z", start):
        return False
    runs = len(_RUNS.findall(start)) + len(_SYMBOL.findall(start))
    # A run is a word, a number or a symbol. In a jumble such as "Kq7#vmZ2rp" they average under 2.7 characters.
    return len(start) < 2.7 * runs and len(_CHANGES_OF_KIND.findall(start)) >= 2


def is_like_a_password(value: str) -> bool:
    """Say whether the value looks like a password: six or more characters, with a digit, a symbol or jumbled case.

    Placeholders, code and numbered names such as "Office365" don't count.
    """
    value = value[:200]
    if len(value) < 6 or MASK in value or "](" in value or is_placeholder(value) or _NUMBERED_NAME.fullmatch(value):
        return False
    if is_plainly_code(value):
        return False
    if value.isdigit() or is_a_jumble(value):
        return True
    # It needs a Latin, Greek or Cyrillic letter. Thai, Chinese, Japanese or Korean text is taken for a sentence.
    if may_be_code(value) or not re.search(r"[A-Za-zÀ-ӿ]", value) or re.search(r"[\u0e00-\ud7ff]", value):
        return False
    return bool(re.search(r"\d|[!@#$%^&*+~].", value.strip("*")))


def is_a_strong_password(word: str) -> bool:
    """Say whether the word mixes both cases, digits and symbols, as little but a password does."""
    if not 8 <= len(word) <= 64 or not _STRONG_ALPHABET.fullmatch(word) or _NUMBERED_NAME.fullmatch(word):
        return False
    if _REFERENCE.fullmatch(word):
        return False
    if word in (word.lower(), word.upper()) or re.search(r"[0-9a-f]{16}|%[0-9A-F]{2}|\A\$[A-Za-z]+\d?\Z", word):
        return False
    return bool(re.search(r"\d", word) and re.search(r"[!#$%^&*@]", word.strip("*&")))


def is_a_public_id(label: str, value: str) -> bool:
    """Say whether the value of a signing key is only the id or the fingerprint by which OpenPGP names it."""
    return label.lower().startswith("signing") and bool(_KEY_ID.fullmatch(value))


def is_random(value: str) -> bool:
    """Say whether the value is like the output of a key generator, and unlike a name."""
    start = value[:64]
    if len(value) < 16 or not start.isascii() or not re.search("[A-Za-z]", start) or MASK in value:
        return False
    if is_placeholder(value) or is_plainly_code(start) or may_be_code(start):
        return False
    runs = len(_RUNS.findall(start))
    # A run is a word or a number. A key has many short ones, or often changes between letters and digits.
    return runs >= 4 and (len(start) < 4 * runs or len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", start)) >= 3)
