"""Snowball's stemmers, by the codes of their languages. Terms are stored with their English stems alone."""

import threading

import Stemmer

_LATIN = {
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hr": "serbian",
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "sv": "swedish",
    "tr": "turkish",
}
_OTHER_SCRIPTS = {
    "ar": "arabic",
    "el": "greek",
    "fa": "persian",
    "hi": "hindi",
    "hy": "armenian",
    "ne": "nepali",
    "ru": "russian",
    "sr": "serbian",
    "ta": "tamil",
    "yi": "yiddish",
}
_ALGORITHMS = {"en": "english", **_LATIN, **_OTHER_SCRIPTS}
_LAST_LATIN_LETTER = "\u024f"


class _Stemmers(threading.local):
    """Gives each thread its own stemmers, since one can't be shared."""

    def __init__(self) -> None:
        self.by_language: dict[str, Stemmer.Stemmer] = {}


_stemmers = _Stemmers()


def stemmer_of(language: str) -> Stemmer.Stemmer:
    if language not in _stemmers.by_language:
        _stemmers.by_language[language] = Stemmer.Stemmer(_ALGORITHMS[language], 0)
    return _stemmers.by_language[language]


def languages_for(word: str) -> list[str]:
    """Return the languages, other than English, that have a stemmer and that a word's script may be for."""
    return list(_LATIN if word[0] <= _LAST_LATIN_LETTER else _OTHER_SCRIPTS)
