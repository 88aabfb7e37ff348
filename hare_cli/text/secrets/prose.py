"""Tells words that speak about a password from words that are one."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The words that hold a sentence together, in English and in some other languages.
FUNCTION_WORDS = _words(
    """a about above after again all also always an and any are as at be because been before being below between both
    but by can cannot can't could did do does doesn't don't each either else even ever every for from had has have he
    her here his how however i if in instead into is isn't it it's its just like may me might more most much must my
    neither never no nor not nothing now of off often on once one only or other otherwise our out over per please same
    she should since so some something still such than that the their them then there these they this those though
    through to too under unless until up us using usually very via was we were what whatever when where whether which
    while who whose why will with within without would yet you your yours mine ours btw thanks today tomorrow
    aber auf bei bitte das dem den der die ein eine für im ist mit nicht noch nur oder und von wie wird zu
    au aux avec ce dans de des du en est et la le les ne ou par pas pour que sur trop un une votre
    al con del el es las los muy para por se su una y com da e em muito na não o os um uma che di il non troppo è
    een het niet te van voor att ej för inte och är jest nie и в для на не или это"""
)
# What a field says in place of a secret: a type, a state, or that there is none.
NO_VALUE = _words(
    """true false yes no y n on off none null nil undefined empty blank unset default auto any n/a na tbd tbc todo
    str string bytes bytearray bool boolean int integer number char text varchar object optional required value void
    secretstr securestring charfield redacted masked hidden filtered removed omitted encrypted hashed plain plaintext
    md5 sha1 sha256 sha512 bcrypt scrypt argon2 argon2id pbkdf2 scram-sha-256 ok set missing invalid incorrect wrong
    expired changed updated failed denied enabled disabled unknown unchanged forgotten error eof prompt include
    read write never always"""
)
# What is said of a password, as in "the password is too short" or "Password: ask Ana".
_REMARKS = _words(
    """absent ask available bad based blank built case case-sensitive case-insensitive check choose chosen clear common
    compromised confidential contact correct created critical crucial deprecated different difficult done easy enough
    enter equal essential exactly expires fine forgot found generated given gone good great hard held identical ignored
    important insecure kept key known left less long longer lost made mandatory max maximum min minimum necessary needed
    new okay old optional part permission present private provided public put random ready really reset right safe saved
    secret secure see sensitive sent shared short shorter shown simple simply specified stolen stored strong stronger
    sufficient supplied taken temporary type unique unnecessary unsafe use used useful useless usual valid visible weak
    weaker working written attached coming going changing expiring being protected accepted rejected pending later
    abgelaufen erforderlich falsch geändert gespeichert gültig korrekt leer richtig schwach sicher ungültig
    correcte erroné expiré faible incorrecte invalide obligatoire requis valide vide nécessaire
    correcta débil incorrecta inválida necesaria obligatoria requerida segura válida vacía
    correta fraca incorreta necessária obrigatória corretta errata richiesta sbagliata scaduta
    fout onjuist ongeldig vereist verlopen verplicht felaktigt wymagane неверный неверен"""
)
# The vocabulary of manuals. A phrase with one of these describes a field.
_OF_MANUALS = re.compile(
    r"(?i)\b(?:pass(?:word|phrase)s?|user(?:name)?s?|characters?|chars|digits|required|optional|vault|manager|defaults?"
    r"|string|authenticat\w+|1password|bitwarden|keepass\w*|lastpass|keychain|denied|failed|error|invalid|tokens?|api"
    r"|server|account|login|database|file|must|should|specif\w+|encrypt\w+|decrypt\w+)\b"
)
_INFLECTED = re.compile(r"[a-z-]{2,}(?:[^e]ed|ing|[^fi]ly|[ai]ble|ive|ous|ary|ical|less|ful|ient)")
_POINTS_ELSEWHERE = _words("as at for if in inside is it not on only per same that this to under when will with")

# How a remark starts that says where the secret is, who has it, or what to do about it.
_DIRECTS = re.compile(
    r"(?i)(?:ask|contact|see(?! (?:you|ya|me)\b)|check|same (?:as|for|one)|as (?:in|per|for|on)|enter|choose|leave"
    r"|use (?:your|the (?:one|same|usual))"
    r"|(?:in|on|at|inside|under) (?:the|my|our|your|his|her|(?-i:[A-Z]\w+))|will be|to be|must|should|none|if"
    r"|(?:not )?(?:[a-z]{3,}ed|sent|kept|given|written|set|shown) (?:in|on|at|by|to|via|for|when|with|from|[a-z]+ly))\b"
)
_A_STORE = re.compile(r"(?i)\b(?:vault|manager|1password|bitwarden|keepass\w*|lastpass|keychain)\b")
# The nouns that follow "password" in a heading, or that name a rule for passwords.
_TOPIC = re.compile(
    r"(?i)[a-z-]{2,}(?:[ts]ion|ment|ity|ness|[ae]nce)s?|polic(?:y|ies)|recovery|expiry|history|entry|entries|hashes"
    r"|(?:manager|field|prompt|file|link|hash|hint|form|page|dialog|vault|store|length|strength|rule|change|reset|check"
    r"|storage|hygiene|support|input|argument|parameter|value|string|phrase|test|rate|mark|note|tip|example|warning"
    r"|generator|database|cache|callback|helper|method|scheme|format|auth|request|server|agent|reuse|age|update)s?"
)
# The verbs that start an entry in a changelog.
_CHANGE = re.compile(
    r"(?i)(?:add|fix|remov|updat|avoid|mak|us|limit|defin|comput|sync|merg|renam|drop|allow|handl|implement|improv"
    r"|support|correct(?=ed)|clean(?:up)?|document|refer|check|enabl|disabl|deprecat|introduc|prevent|configur|new)"
    r"(?:e|e?s|p?ed)?"
)


def plain_word(word: str) -> str:
    """Return the word in lower case, without the punctuation around it."""
    return word.strip(".,;:!?()[]\"'*`").lower()


def is_a_remark(word: str) -> bool:
    """Say whether the word is typical of a remark about a secret, as "the", "none" and "expired" are."""
    word = plain_word(word)
    return word in FUNCTION_WORDS or word in NO_VALUE or word in _REMARKS


def is_inflected(word: str) -> bool:
    """Say whether a word ends as participles, adverbs and adjectives do, like "rotated" or "configurable"."""
    return bool(_INFLECTED.fullmatch(plain_word(word)))


def is_a_topic(word: str) -> bool:
    """Say whether a word names something to do with passwords, like "policy" or "rotation"."""
    return bool(_TOPIC.fullmatch(plain_word(word)))


def tells_of_a_change(words: list[str]) -> bool:
    """Say whether the words read as an entry in a changelog, like "added checks" or "fix the parser"."""
    first = plain_word(words[0]) if words else ""
    return bool(_CHANGE.fullmatch(first)) and (len(words) > 2 or first.endswith("ed"))


def has_function_word(words: list[str]) -> bool:
    """Say whether any of the words is one that holds a sentence together, such as "the", "is" or "with"."""
    return any(plain_word(word) in FUNCTION_WORDS for word in words)


def is_a_description(words: list[str]) -> bool:
    """Say whether several words that fill a password's field describe it, and so are no passphrase."""
    first = plain_word(words[0])
    if len(words) > 10 or _OF_MANUALS.search(" ".join(words)):
        return True
    if first in _POINTS_ELSEWHERE or first in NO_VALUE:
        return True
    if first in _REMARKS:
        return len(words) < 4 or has_function_word(words)
    return words[-1].endswith((".", ":")) and has_function_word(words)


def is_surely_a_description(words: list[str]) -> bool:
    """Say whether the words describe a password so clearly that they are left unmasked even after "Password:".

    This is stricter than `is_a_description`: "see the wiki" passes, but "see you later alligator" doesn't.
    """
    if not is_a_description(words):
        return False
    text = " ".join(words)
    if len(words) > 10 or _DIRECTS.match(text) or _A_STORE.search(text):
        return True
    if all(is_a_remark(word) or is_inflected(word) or is_a_topic(word) or _OF_MANUALS.match(word) for word in words):
        return True
    if _OF_MANUALS.search(text):
        return any(is_a_remark(word) for word in words if plain_word(word) not in ("my", "secret"))
    return words[-1].endswith((".", ":"))
