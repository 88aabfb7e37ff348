"""Values that follow a label and a sign, in settings, code, logs and notes."""

import re
from collections.abc import Iterator
from typing import Literal

from hare_cli.system.terminal_codes import COLOUR
from hare_cli.types import Span

from .extents import Quoted, end_of_word, field_at, quoted_at, trimmed, word_at
from .labels import DRESSING, LIKELY, POSSIBLE, SURE
from .prose import has_function_word, is_a_description, is_a_remark, is_inflected, tells_of_a_change
from .shapes import (
    is_a_jumble,
    is_a_public_id,
    is_a_secrets_variable,
    is_like_a_password,
    is_placeholder,
    is_plainly_code,
    is_random,
    may_be_code,
)
from .values import MASK

# What a value must look like to be masked: it may be anything, or must be like a password, or like a generated key.
Requirement = Literal["anything", "password", "key"]

_SIGN = r"(?::=|=>|\?=|[:=：＝→]|%3D| -> | <- )"
# What may stand between a label and its sign, to say whose secret it is.
_WHOSE = (
    r" ?\([^()]{1,40}\)| (?:for|to|of|on|at|für|pour|du|de|del|do|da|di|para|voor|от|для)(?: [^\s:=]{1,40}){1,5}?"
    r"| [\w-]{1,12}"
)
HINT = (
    rf"(?i:{SURE}|pwd?)\S*(?:[ \t]+\S+){{0,7}}[ \t]*{_SIGN}|(?i:{LIKELY})[\w.-]*(?: \([^()]*\))?{DRESSING}[ \t]*{_SIGN}"
    rf"|(?i:{POSSIBLE})\w*{DRESSING}[ \t]*{_SIGN}[ \t]*\S{{4}}"
)
CUE = rf"(?i:{POSSIBLE})\w*{DRESSING}[ \t]*{_SIGN}"
_LABELLED = re.compile(
    rf"(?i)(?:(?P<sure>{SURE})|(?P<likely>{LIKELY})|{POSSIBLE})(?P<suffix>[A-Za-z0-9_.-]{{0,30}}+)(?P<whose>{_WHOSE})??"
    rf"{DRESSING}(?:[ \t]?: ?&?(?:str|string)(?= =))?(?P<gap>[ \t]{{0,40}}+)(?P<sign>{_SIGN}|(?<= )(?:->|<-) )(?![=:])"
    rf"(?:[*_]{{1,2}} |{COLOUR}|[ \t]){{0,80}}+"
)
_LOWER_CASE_LABEL = re.compile(f"(?=[a-z2])(?:{SURE}|{LIKELY}|{POSSIBLE})")
# After a label, these still name the secret itself. Most others, as in `password_length`, name a fact about it.
_SAME_SECRET = re.compile(
    r"(?i)(?:[_.-]?(?:\d{1,2}|prod\w*|dev|stag\w+|test|live|local|old|new|current|confirm\w*|again|admin|root|user|db"
    r"|base|data|value|plain(?:text)?|hash|b64|key))*+_*"
)
_A_FACT = re.compile(r"(?i)(?:id|file|path|dir|url|uri|name|at|date|time|type|version|arn|ref|sha\d*|size|count|s)\Z")
_PUBLIC_KEY = re.compile(
    r"(?i)(?:pub|public|host|cache|primary|foreign|sort|row|gpg|idempotency|partition|object)\W?_?\Z"
)
_NOTE_START = re.compile(r"(?:\A|\| )[\s>*#•+/_-]*+(?:\d{1,2}[.)] )?(?:[\w'()/&-]{1,30}+ ){0,4}[*_]{0,2}[\w.-]{0,40}\Z")
# Words before a label which show that a message or a program's statement only mentions it.
_MENTIONS = re.compile(
    r"(?i)\b(?:to|if|elif|while|not|and|or|in|no|for|of|with|without|invalid|wrong|bad|incorrect|missing|failed|error"
    r"|enter|retype|forgot|reset|change|class|def|case|param|type|lambda|\w{3,}ing) (?:\w+ )?[\w.]*\Z"
)
# A name such as `imap_pass` is a password's, unless it starts with one of these.
_OTHER_PASS = re.compile(
    r"(?i)(?:first|second|third|last|next|final|one|two|single|multi|each|per|this|current|render|forward|backward"
    r"|low|high|band|all|by|test|tests|must|should|will|did|is|not|num|max|min|opt|compiler|proxy|cgi|sgi|\d)[_.-]\Z"
)
# A word with a number in brackets is an item only if the word is one that programs give to a list.
_WORD_WITH_NUMBER = re.compile(
    r"(?!(?:row|arg[sv]|parts|fields|values|match|data|line|item|entry|record|result|tokens|creds|char|varchar)\W)"
    r"[a-z]{3,}(?:\[\d+\]|\(\d+\))"
)
_METHOD_OF_CLASS = re.compile(r"(?:[A-Z][a-z]+){2,}(?:\.[a-z_]+\d{0,2})+|[A-Z]\w+(?:\.[a-z]+)*\.[a-z]+_[a-z_]+")
_NO_LETTERS = re.compile(r"[\W_]+")
_ONLY_A_LABEL = re.compile(rf"(?i)(?:{SURE}):?")
_KEYWORDS = frozenset({"new", "await", "async", "function", "lambda", "not", "require", "yield", "typeof", "if", "try"})
_NEXT_FIELD = re.compile(r"(?:[&;,]|%26)(?:amp;)?(?P<name>[A-Za-z][\w.-]{0,30}+)(?:=|%3D)")
_COMMON_FIELD = re.compile(r"(?i)(?:user|login|email|host|server|port|data|db|uid|name|client|grant|scope|page|ssl)")
_END_OF_STRING = re.compile(r"""\\[nr]|\\*["'`](?:[,;)\]}>]|/>)|</|<br""")


def find(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each value on the line whose label calls it a secret, as in `password = hunter22`.

    `growing` says that the line is still being written, so that its last value may be cut short.
    """
    lowered = line.lower() if line.isascii() else None
    at = 0
    while found := _next_label(line, lowered, at):
        span = _Assignment(line, found, growing).secret()
        if span:
            yield span
        at = span[1] if span else found.start("suffix")


def _next_label(line: str, lowered: str | None, at: int) -> re.Match[str] | None:
    """Find the next label that is followed by a sign such as ":" or "=", from offset `at` on.

    `lowered` is the line in lower case, or None if the line isn't ASCII. It only saves time: Python looks for a list of
    words far faster if it needn't ignore their case.
    """
    if lowered is None:
        return _LABELLED.search(line, at)
    while label := _LOWER_CASE_LABEL.search(lowered, at):
        found = _LABELLED.match(line, label.start())
        if found:
            return found
        at = label.start() + 1
    return None


def _label_heads_line(before: str) -> bool:
    """Say whether the text before a label is so short that the label heads its line, or its cell in a table's row."""
    found = _NOTE_START.search(before) if "| " in before else _NOTE_START.match(before)
    return bool(found)


class _Assignment:
    """A label and its sign, such as `password =`, with the text around them. It decides if the value is a secret."""

    def __init__(self, line: str, found: re.Match[str], growing: bool) -> None:
        """Note what surrounds one label that may name a secret, such as the "password" of `db_password = x`.

        `found` matched in `line` from the label up to the start of its value. Its group `sign` is the ":" or "=",
        `gap` the spaces before that, and `suffix` the rest of the label's identifier. `growing` says that the line
        is still being written.
        """
        self._line = line
        self._found = found
        self._growing = growing
        self._value_start = found.end()
        self._before = line[max(0, found.start() - 100) : found.start()]
        self._label = line[found.start() : found.start("suffix")]
        # The sign is unspaced in `password=x`, and spaced in `password = x` and `password: x`.
        self._sign_is_unspaced = not found["gap"] and found.end("sign") == found.end()
        # An arrow counts as a colon: both are typical of notes, as "=" is of settings and code.
        self._sign_is_colon = found["sign"] in (":", "：", "→", " -> ", "-> ")
        # The label starts its line or its cell, and isn't just mentioned, as in "Failed to change password:".
        self._heads_line = _label_heads_line(self._before) and not _MENTIONS.search(self._before)

    def secret(self) -> Span | None:
        """Return the span of the assigned value if it is a secret, and otherwise None.

        The label sets a requirement for the value after it: "anything" will do, or it must look like a "password",
        or like a generated "key".
        """
        requirement = self._requirement()
        if requirement is None or self._value_start == len(self._line):
            return None
        quoted = quoted_at(self._line, self._value_start)
        if quoted:
            return self._quoted_secret(quoted, requirement)
        return self._unquoted_secret(requirement)

    def _requirement(self) -> Requirement | None:
        """Return what the value must look like to be masked, or None if this label doesn't name a secret.

        The match's groups `sure` and `likely` say how clearly the label names one. `suffix` is the rest of the
        identifier, as in "password_length", and `whose` is a phrase before the sign, as in "password for the router:".
        The result is "anything", "password" (it must look like one) or "key" (it must look generated).
        """
        found = self._found
        if not _SAME_SECRET.fullmatch(found["suffix"]):
            if self._label.lower() == "secret" and found["suffix"].lower() == "_id":  # Vault's name for a password
                return "key"
            is_named = found["sure"] or (found["likely"] and found["suffix"][0] in "_-")
            if not is_named or found["whose"] or _A_FACT.search(found["suffix"]):
                return None
            return "password" if found["sure"] else "key"
        if found["whose"] and (found["sign"] == ":" and self._sign_is_unspaced and not found[0].endswith(" ")):
            return None  # That colon lies inside an address or a time.
        if found["sure"] or self._label.lower() in ("pw", "pwd"):
            if found["whose"] and not self._sign_is_colon:
                return "password" if self._heads_line and not self._sign_is_unspaced else None
            if found["whose"] and not (self._heads_line and re.match(r" ?\(| \S+ | (?i:wi-?fi|wlan)", found["whose"])):
                return "password"
        if found["sure"]:
            may_be_the_program = self._label == "passwd" and self._sign_is_colon and not self._before.strip()
            return "password" if may_be_the_program else "anything"
        if found["whose"] and not found["likely"]:
            return None
        return self._requirement_of_likely_label() if found["likely"] else self._requirement_of_possible_label()

    def _requirement_of_likely_label(self) -> Requirement | None:
        """Return what the value must look like after a label that often names a secret, such as "pw" or "token".

        "anything" means that any value is masked, and "password" only one that looks like a password. None means
        that the word names no secret here. The group `whose` is a phrase between the label and its ":" or "=".
        """
        label = self._label.lower()
        before = self._before
        if label == "token":
            is_a_setting = self._label.isupper() and self._sign_is_unspaced and not self._sign_is_colon
            return "anything" if is_a_setting else "password"
        if self._label == "Pw" and not self._sign_is_colon:
            return "password"  # A formula may have such a symbol.
        if self._found["whose"] and label not in ("pw", "pwd"):
            return None
        if re.search(r"(?i)(db|sql|user|admin|root|smtp|mail|ftp|auth|wi-?fi|redis|login|store)[ _.-]?\Z", before):
            return "anything"
        if label != "secret" and self._label.islower() and re.search(r"([A-Za-z]|ing )\Z", before):
            return None  # This is "bypass" or "boarding pass".
        if label == "pass":
            if self._found[0].startswith("PASS:") or re.search(r"(?i)[a-z]\Z|ing \Z", before):
                return None  # This is a test's result, or a compiler's pass.
            if re.search(r"[A-Za-z][_.]\Z", before) and not _OTHER_PASS.search(before):
                return "anything"
            follows_user = re.search(r"(?i)\b(user\w*|login|e-?mail)\W{0,2}[:=]", before)
            is_a_setting = self._label.isupper() and self._sign_is_unspaced
            return "anything" if follows_user or is_a_setting or not before.strip(" \t>*-\"'") else "password"
        if label in ("secret", "clave", "parola") and re.search(r"[^\W_] \Z", before):
            return "password"
        return "anything"

    def _requirement_of_possible_label(self) -> Requirement | None:
        """Return what the value must look like after a label with many meanings, such as "key", "session" or "cookie".

        Return None if the text before the label gives no reason to expect a secret.
        Otherwise return "key", which masks only a value that looks generated, or for a Wi-Fi key "anything".
        """
        label = self._label.lower()
        if label == "cookie" and self._before.endswith("Set-"):
            return None  # The rule for headers leaves the cookie's name.
        # The other labels, such as "auth", need no support from the text before them.
        if label not in ("key", "sig", "session", "sid", "salt", "dsn"):
            return "key"
        if label == "key" and re.search(r"(?i)\b(?:ssid|wi-?fi|wlan)\b", self._before):
            return "anything"
        if label == "key" and _PUBLIC_KEY.search(self._before):
            return None
        # The label ends a longer name, as in STRIPE_KEY. After "?", "&" or ";" it names a parameter.
        is_compound = label in ("key", "salt") and re.search(r"[A-Za-z_-]\Z", self._before)
        return "key" if is_compound or self._before.endswith(("?", "&", ";")) else None

    def _meets_requirement(self, requirement: Requirement, value: str, end: int) -> bool:
        """Say whether a value looks like a password or like a generated key, whichever is required.

        `end` is where the value ends in the line. At the end of a line that is still being written, the start of a
        secret is enough.
        """
        is_cut_short = self._growing and end == len(self._line) and len(value) >= 4
        if is_cut_short and re.fullmatch(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])\w+", value):
            return True
        if " " in value or re.search(r"\.md#|\A/\^", value) or (may_be_code(value) and not is_a_jumble(value)):
            return False
        if requirement == "key":
            return is_random(value) and "(" not in value
        if self._label.lower() == "token" and (len(value) < 8 or value.isdigit() or value.startswith(("<", "["))):
            return False
        return is_like_a_password(value) or is_random(value)

    def _quoted_secret(self, quoted: Quoted, requirement: Requirement) -> Span | None:
        """Return the span inside the quotes if it is a secret, and None if it is a placeholder or a message.

        `quoted` is the quoted value after a label such as `password =`. `requirement` says what that label demands
        of it: "anything", or the look of a "password" or of a generated "key".
        """
        value = self._line[quoted.start : quoted.end]
        if not value or value[0] in " ),;":  # The quote closes a string that ends with the label.
            return None
        # The line is finished and the quote never closes, so only the first word is taken.
        if not quoted.is_closed and not self._growing:
            value = value.partition(" ")[0]
        end = quoted.start + len(value)
        if is_placeholder(value) or value.startswith(MASK) or is_a_public_id(self._label, value):
            return None
        if len(value) == 1 and self._label.lower() == "accesskey":  # In HTML, that is a keyboard shortcut.
            return None
        if requirement != "anything":
            return (quoted.start, end) if self._meets_requirement(requirement, value, end) else None
        words = value.split()
        if len(words) > 1 and is_a_description(words) and not is_like_a_password(words[0]):
            is_a_message = len(words) > 10 or re.search(rf"(?i){SURE}|token|required|must|invalid|character", value)
            if is_a_message:
                return None
        if self._repeats_label(value) or (value.isupper() and "_" in value and is_a_secrets_variable(value)):
            return None
        return quoted.start, end

    def _repeats_label(self, value: str) -> bool:
        """Say whether the value is only the label again, as in a form's caption or `password=password`."""
        letters = _NO_LETTERS.sub("", value.lower())
        name = _NO_LETTERS.sub("", (self._before + self._label + self._found["suffix"]).lower())
        # The value must be about as long as the label, or any short ending of the label would match.
        if len(letters) >= len(self._label) - 1 and name.endswith(letters):
            return True
        return bool(_ONLY_A_LABEL.fullmatch(value))

    def _unquoted_secret(self, requirement: Requirement) -> Span | None:
        """Return the span of an unquoted value if it is a secret, and None if it is a placeholder, code or prose.

        The secret is one word, or several if it is a passphrase.
        `requirement` says what the label before the value demands of it: "anything", or the look of a "password" or
        of a generated "key".
        """
        word = word_at(self._line, self._value_start)
        value = self._without_next_field(word)
        end = end_of_word(self._line, self._value_start, value)
        if not value or value == MASK or is_placeholder(value) or is_plainly_code(value):
            return None
        if is_a_public_id(self._label, value):
            return None
        if requirement != "anything":
            return (self._value_start, end) if self._meets_requirement(requirement, value, end) else None
        rest = self._line[end : end + 100]
        if self._repeats_label(value) or self._is_code(value, rest) or self._heads_a_changelog_entry(value):
            return None
        if self._value_fills_line() and len(value) >= len(trimmed(word)):
            span = field_at(self._line, self._value_start, self._is_plain_label() or self._ends_in_password())
            return span if span and self._is_a_passphrase(span, value) else None
        # The form `password=x` is a setting wherever it stands.
        if self._sign_is_unspaced and not self._sign_is_colon:
            return self._value_start, end
        if self._is_a_one_word_value(value, rest):
            return self._value_start, end
        return self._passphrase_in_mid_line()

    def _is_plain_label(self) -> bool:
        """Say whether the label is a whole word that leaves no doubt, and no part of an identifier or a file's name."""
        return bool(self._found["sure"]) and not self._found["suffix"] and not re.search(r"[\w/.]\Z", self._before)

    def _ends_in_password(self) -> bool:
        """Say whether the label ends a setting's name, such as `db_password`."""
        return self._label.lower() == "password" and self._before.endswith(("_", ".")) and not self._found["suffix"]

    def _heads_a_changelog_entry(self, value: str) -> bool:
        """Say whether the label names the part of a program that an entry in a changelog is about.

        An example is "psk: added checks", where the label "psk" announces no secret. `value` is the first word after
        it.
        """
        if not self._sign_is_colon or self._is_plain_label() or is_like_a_password(value):
            return False
        words = self._line[self._value_start : self._value_start + 100].split()
        if len(words) > 1 and self._ends_in_password():
            return False
        # The label is part of a manual page's name or of a path, as in "man/passwd.1: ...".
        is_a_file = re.fullmatch(r"\.\d", self._found["suffix"]) or re.search(r"\w/[\w.-]+\Z", self._before)
        return tells_of_a_change(words) or (bool(is_a_file) and len(words) > 1)

    def _passphrase_in_mid_line(self) -> Span | None:
        """Return the span of a passphrase after a label and a colon in the middle of a line, or None.

        It must be two or more plain words, none of which is typical of a message about a password.
        """
        span = field_at(self._line, self._value_start)
        if not span or not self._sign_is_colon or _MENTIONS.search(self._before):
            return None
        words = self._line[span[0] : span[1]].split()
        is_plain = all(word.isascii() and word.isalpha() and not is_a_remark(word) for word in words)
        return span if is_plain and len(words) > 1 and not is_inflected(words[0]) else None

    def _without_next_field(self, word: str) -> str:
        """Cut off what follows the value within one word: a string's closing quote, or the next field.

        For example, "hunter22&user=ana" gives "hunter22".
        """
        ending = _END_OF_STRING.search(word, 1)
        # If the label starts its line, no string encloses it, so a quote belongs to the password. A tag still ends
        # it.
        if ending and (not self._heads_line or ending[0][0] == "<"):
            word = word[: ending.start()]
        # The label itself follows a separator, as in a URL's query or a connection string.
        is_in_a_list = re.search(r"(?:[?&;,]|%26)[\w.-]*\Z", self._before)
        for following in _NEXT_FIELD.finditer(word):
            if is_in_a_list or _COMMON_FIELD.match(following["name"]):
                return word[: following.start()]
        if is_in_a_list and re.search(r";[A-Z][a-z]+\Z", word):  # The next name has a space, as in "User Id".
            return word.rpartition(";")[0]
        return trimmed(word)

    def _value_fills_line(self) -> bool:
        """Say whether the value runs to the end of the line, as in a note or a settings file.

        The value is what follows a secret's label, such as "Password:". If this is false, it normally ends with its
        first word. The sign is unspaced in `password=x`.
        """
        if not self._heads_line:
            return False
        if self._sign_is_colon or not self._sign_is_unspaced:
            return True
        if re.match(r"(?i)\s*set \w*\Z", self._before):  # Windows takes all that follows.
            return True
        # In a shell, a command may follow a variable.
        return not self._label.isupper() and not re.search(r"[ -]", self._before.strip())

    def _is_a_passphrase(self, span: Span, first_word: str) -> bool:
        """Say whether the whole field at `span` is a secret, and not a remark, an expression or documentation.

        The field is the text after a label such as "Password:", and `first_word` is its first word.
        """
        words = self._line[span[0] : span[1]].split()
        if len(words) == 1:
            is_a_sentence = not first_word.isascii() and (
                len(first_word) > 24 or bool(re.search(r"[\u0e00-\ud7ff]{8}", first_word))
            )
            # A remark is a word such as "expired". "secret" is listed as one, but is a common password too.
            return not is_a_sentence and (not is_a_remark(first_word) or first_word.lower() == "secret")
        if re.search(r"[\u0e00-\ud7ff]{6}", first_word):  # These scripts write a sentence without spaces.
            return False
        if is_like_a_password(first_word):
            return True
        # An operator, an opening bracket or a semicolon shows that this is code.
        if any(re.fullmatch(r"[-+*/%|&=?:<>]+|.*[({\[;]", word) for word in words):
            return False
        if self._label.lower() == "secret" and has_function_word(words):
            return False
        # An indented label in lower case may be a parameter in a docstring: "password: The word that opens it".
        is_documentation = self._label.islower() and self._before[:1].isspace()
        return not (is_documentation and has_function_word(words) and (words[0].istitle() or is_a_remark(words[0])))

    def _is_a_one_word_value(self, value: str, rest: str) -> bool:
        """Say whether the word after a label in the middle of a line is its value, and not the start of a message.

        `rest` is the text that follows the word.
        """
        if is_like_a_password(value):
            return True
        if len(value) < 4 or is_a_remark(value) or (not value.isascii() and len(value) > 24):
            return False
        if _MENTIONS.search(self._before) and not re.search(r"(?i)\b(with|and) (\w+ )?\Z", self._before):
            return False
        if re.match(r"(?i) (?:new|confirm) \w+: ", rest):  # The form goes on with its next field.
            return True
        following = rest.split()[:1]
        if not following or not following[0].isalpha():
            return True
        # The sentence goes on with a word such as "and" or "for", so the value stood by itself.
        return has_function_word(following) and value.islower() and not is_inflected(value)

    def _is_code(self, value: str, rest: str) -> bool:
        """Say whether an unquoted value is a variable, a type or an expression in a program.

        `rest` is the text after it.
        The value follows a secret's label, as in `password = args.password`, and is left unmasked if it is code. The
        sign is the ":" or "=" between them, which is unspaced in `password=x`.
        """
        is_a_variable_of_the_shell = self._label.isupper() and self._sign_is_unspaced
        is_a_note = (
            self._sign_is_colon and self._label[0].isupper() and not re.search(r"\A\s\s|\t|[a-z]\Z", self._before)
        )
        if is_a_variable_of_the_shell or is_a_note or is_a_jumble(value):
            return False
        # This is a small constant, or the start of a Rust type.
        if re.fullmatch(r"\d{1,2}|&'[a-z]+|&mut", value):
            return True
        # "hunter[2]" could be a password or an item of a list. Only an indented assignment makes it code.
        if _WORD_WITH_NUMBER.fullmatch(value) and not rest.strip():
            is_indented = self._before[:1].isspace()
            return is_indented and not self._sign_is_colon
        if _METHOD_OF_CLASS.fullmatch(value) and not self._sign_is_unspaced:
            return True
        if value in _KEYWORDS:
            # A keyword can also start a passphrase, as in "password: new day rising".
            return not (self._sign_is_colon and re.fullmatch(r"(?: [a-z]+){2,}\s*", rest))
        if may_be_code(value) or re.match(r"[(\[{]+(?:[A-Za-z_ \"']|\Z)", value):
            return True
        name = value.lstrip("$&*@:'")
        if not re.fullmatch(r"[A-Za-z_][\w.]*", name) or is_like_a_password(name):
            return False
        is_indented = self._before[:1].isspace()
        is_named_for_it = is_a_secrets_variable(name)
        # A semicolon or an operator follows the name. A lone dash more likely starts a remark.
        if re.match(r";\s*\Z|\s+(?:[-+*|?=%]+|or|if|as|and not)\s", rest) and not self._sign_is_unspaced:
            return rest.split()[0] != "-"
        # The name may be an argument of a call, or a member of an object.
        if rest[:1] in (",", ")") or rest.lstrip()[:1] == "}":
            return is_named_for_it or is_indented or "(" in self._before or "." in name
        if self._sign_is_colon:
            return is_named_for_it and (name[0].isupper() or name.lower().endswith(self._label.lower()))
        if self._sign_is_unspaced:
            return False
        is_an_attribute = re.search(r"(?:self\.|this\.|->|\$|\b(?:let|var|const) )\w*\Z|\A\s+\w+\.\w*\Z", self._before)
        return bool(is_an_attribute) or is_named_for_it or (is_indented and ("_" in name or "." in name))
