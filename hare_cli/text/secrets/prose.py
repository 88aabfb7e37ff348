"""Tells words that speak about a password from words that are one."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The words that hold a sentence together, in English and in some other languages.
GRAMMAR = _words(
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


def bare(word: str) -> str:
    """Give a word in lower case, without the punctuation around it."""
    return word.strip(".,;:!?()[]\"'*`").lower()


def is_a_remark(word: str) -> bool:
    """Say whether this word, after a label, starts a remark about the secret."""
    word = bare(word)
    return word in GRAMMAR or word in NO_VALUE or word in _REMARKS


def is_inflected(word: str) -> bool:
    """Say whether a word ends as participles, adverbs and adjectives do, like "rotated" or "configurable"."""
    return bool(_INFLECTED.fullmatch(bare(word)))


def has_grammar(words: list[str]) -> bool:
    """Say whether any of the words is one of those that hold a sentence together."""
    return any(bare(word) in GRAMMAR for word in words)


def is_a_description(words: list[str]) -> bool:
    """Say whether several words that fill a password's field describe it, and so are no passphrase."""
    first = bare(words[0])
    if len(words) > 10 or _OF_MANUALS.search(" ".join(words)):
        return True
    if first in _POINTS_ELSEWHERE or first in NO_VALUE:
        return True
    if first in _REMARKS:
        return len(words) < 4 or has_grammar(words)
    return words[-1].endswith((".", ":")) and has_grammar(words)
