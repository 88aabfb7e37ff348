"""Reduces a spoken sentence to cues of what it does, leaving out what it is about.

Each phrase in phrases.py becomes the name of its kind, grammar words stay, and any other word becomes "_". So
"I'll send the contract by Friday" reads "i will TASK the _ by DAY", and no subject's words can be given a weight.
"""

import re
from functools import cache
from itertools import groupby, pairwise, product

from .phrases import GRAMMAR, KINDS

_LONGEST = 600  # characters read of a sentence
_WORD = re.compile(r"[^\W_]+(?:['_][^\W_]+)*")
_NOISE = re.compile(
    r"[\[(<{*] ?(inaudible|unintelligible|indistinct|cross-? ?talk|laugh|chuckl|cough|sigh|pause|silence|music|noise"
    r"|applause|blank.audio|vocalsound|disfmarker|gap|unk)[^\])>}*]{0,20}[\])>}*]"
)
_HESITATION = re.compile(r"u+[hm]+|e+r+m*|e+h+|a+h+|o+h+|ooh+|h+m+|m[mh]*|huh|aha|hah?|(ha)+|o+ps")
# Words that only keep the talk going, and the stumps of sentences that were never finished.
_BACKCHANNEL = re.compile(
    r"(?:(?:you know|i (?:mean|see|think|guess|know)|all right|thank you(?: very much)?|got it|of course|let us see"
    r"|(?:kind|sort) of|fair enough|there (?:you|we) go|yea|yes|yep|yup|no|nope|nah|okay|kay|right|sure|well|so|and"
    r"|but|or|then|like(?! it| that)|just|now|anyway|actually|basically|really|exactly|indeed|true|very|good|great"
    r"|cool|nice|fine|perfect|brilliant|totally|absolutely|definitely|wow|whoa|yay|hey|thanks|sorry|the|an|it|we|you"
    r"|that|this|is|am|if|because|th|wh|[a-z]) )*+"
)
_SPELT_OUT = {
    "can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not",
    "shan't": "shall not", "let's": "let us", "lets": "let us", "gonna": "going to", "wanna": "want to",
    "gotta": "got to", "dunno": "do not know", "im": "i am", "ive": "i have", "youll": "you will",
    "youre": "you are", "theyll": "they will", "thats": "that is", "whats": "what is", "theres": "there is",
    "ill": "i will", "cause": "because", "cos": "because", "ok": "okay", "alright": "okay", "yeah": "yes",
}  # fmt: skip
_ENDINGS = {"ll": "will", "re": "are", "ve": "have", "m": "am", "d": "would", "s": "is"}
_NEGATED = re.compile(r"(do|does|did|is|are|was|were|has|have|had|could|should|would|must|need)n'?t")

_GRAMMAR = frozenset(GRAMMAR.split())

_WILL = r"(will|shall|going to)( (also|just|then|now|all|both|still|NEED|go|and|_ to))*"
_WHEN = r"((the|this|_|N) )?(DAY|NTH)"
# These match whole symbols. "^" and "$" are the symbols for the start and the end of the sentence.
_PATTERNS = {
    name: re.compile(f" ({pattern}) ")
    for name, pattern in {
        "promise": rf"i (am )?{_WILL} (TASK|do|get|make|be TASKING)|(i can|_ me) TASK",
        "assignment": rf"(you|_|he|she|N)( is| are)? {_WILL} (TASK|do|get|make|be TASKING)",
        "errand": rf"(i|you|_|he|she)( am| is| are)? {_WILL} _ (the|a|an|it|them|some|my|your|our)",
        "undertaking": r"(i|_|he|she)( has| have)? DECIDED to (TASK|get|do)|OWNS (TASK|get|do)|LETS (get|TASK) _ to",
        "plan": rf"we (are )?{_WILL} (TASK|be TASKING)",
        "duty": r"(i|you|_|he|she|we|ANYONE) (have |will |still |also )?(NEED|should) (TASK|get|_ the)",
        "request": r"ASK( (also|just|to|you|all|ASK))* (TASK|do|get|make|_ the)",
        "small request": r"ASK( (just|all|ASK))* (TALK|say|go)",
        "order": r"\^( (okay|so|and|then|_))* TASK",
        "listed": r"\^ _ to TASK",
        "future": _WILL,
        "own future": rf"i (am )?{_WILL} (?!not|be|TALK)\S+",
        "choice": rf"(we( are)?( {_WILL})?|LETS)( (just|all|not|BETTER))* (CHOOSE|DROP|use|keep)",
        "joint future": rf"we (are )?(not )?{_WILL}|LETS",
        "next topic": rf"({_WILL}|LETS) TALK",
        "resolve": r"\^ (okay|so|yes|no|then|BETTER|_) (\S+ ){0,4}(we will|LETS|we are (not )?(going to|DROP|CHOOSE))",
        "proposal": r"we (should|could|can|might|NEED)|(should|shall|could|can) we",
        "ruling": r"we (do )?not (want|need)|we (will not|are not)",
        "it is then": r"(_|N|DAY) it is( then)? \$|(we will|LETS) (\S+ )+then \$",
        "time limit": rf"(by|before|until|DUE( is| on| by| in| at)*) ({_WHEN}|(the )?LATER)",
        "hour limit": r"(by|before|until) N( N)?( (_|am|DAY))? (\$|DAY|on|DUE)|by then",
        "span limit": r"(within|have|have got|DUE in) (the )?(_ )?((N|a|an) )+(SPAN|MEETING)|SPAN (_ )?to TASK",
        "timed task": rf"({_WILL}|NEED|ASK|can) (TASK|do|get|have|be _ED) (\S+ ){{0,8}}DAY",
        "needed by": r"(NEED|need|will|want|ASK|should|TASK) (\S+ ){0,12}(by|before|within) (\S+ ){0,4}"
        r"(DAY|NTH|SPAN|LATER|MEETING|then)",
        "done before": rf"({_WILL}|NEED|ASK) (TASK|be _ED|be PAST) (\S+ ){{0,6}}before",
        "inability": r"(can|could) not|not (\S+ ){0,4}yet|still (\S+ ){0,2}(not|no)|not SOLVED",
        "failing": r"(_|_ING|it) (is|are|does|do|will|has|have) (still )?not (_|_ING|_ED|TASK|TASKING)"
        r"|(_|it) (keep|keeps) (_ING|TASKING|FAULT)|(have|got|there is|there are) (no|nobody|nothing)|nobody (can|has)",
        "put right": r"(PROBLEM|FAULT) (\S+ ){0,5}(is|was|were|been|are|now) SOLVED|(we|i)( have)? SOLVED",
        "supposing": r"if (we|you|i|it|they)",
        "asking word": r"\^( (okay|so|and|but|well|then|yes|now))* (what|who|whose|when|where|why|how|which)"
        r"( _| N| SPAN)?( of (the _|them|you|us))?"
        r" (is|are|was|were|do|does|did|will|would|shall|should|can|could|has|have|about)",
        "inversion": r"\^( (okay|so|and|but|or|well|then|yes|now|_))? (is|are|was|were|do|does|did|will|would|shall"
        r"|should|can|could|has|have)( not)? (i|we|you|he|she|they|there|ANYONE)"
        r"|\^( (okay|so|and|but|or))? (is|are|was|does|did|will|would|should|has|can|could)( not)? (it|that|this|the)",
    }.items()
}


def is_filler(sentence: str) -> bool:
    """Say whether the sentence has nothing but hesitation and backchannel, such as "yeah, right".

    Such a sentence is never a match.
    """
    return bool(_BACKCHANNEL.fullmatch("".join(f"{word} " for word in _words(sentence))))


def cues_of(sentence: str) -> list[str]:
    """List the features of a sentence's phrasing, each once, from which a model tells tasks, decisions and the like.

    The words first become symbols that hide the subject: "send the contract" is "TASK the _", and "^" and "$" mark the
    start and the end. The cues are those symbols, their adjacent pairs, the named patterns that they match (marked
    "~"), and the sentence's length and question mark (marked "#").
    """
    words = _words(sentence[:_LONGEST])
    symbols = ["^", *(symbol for symbol, _ in groupby(_symbols(words))), "$"]
    text = f" {' '.join(symbols)} "
    cues = [*symbols[1:-1], *map(" ".join, pairwise(symbols))]
    cues += [f"~{name}" for name, pattern in _PATTERNS.items() if pattern.search(text)]
    cues += [f"#over {length} words" for length in (2, 4, 7, 11, 16, 24) if len(words) > length]
    if "?" in sentence:
        cues.append("#question mark" if len(words) > 3 else "#short question")
    return list(dict.fromkeys(cues))


def tidied(sentence: str) -> str:
    """Return a sentence as it would be written, without hesitations, stammers or notes such as "[laughs]"."""
    text = _NOISE.sub(" ", sentence[:_LONGEST].replace("’", "'"))
    words = [word for word in text.split() if not _HESITATION.fullmatch(word.lower().strip(",."))]
    text = " ".join(word for word, _ in groupby(words))
    # Some transcripts put a space before punctuation, and write "we 'll" for "we'll".
    return re.sub(r" (?=[.,?!]|n't|'(?:ll|re|ve|m|d|s)\b)", "", text)


def _words(sentence: str) -> list[str]:
    """Split a sentence into lower-case words, with contractions spelt out, and no hesitations or stammers."""
    text = _NOISE.sub(" ", sentence.lower().replace("’", "'")).replace(" n't", "n't")
    # Some transcripts write "we 'll" for "we'll".
    text = re.sub(r" (?='(?:ll|re|ve|m|d|s)\b)", "", text)
    words = (part for word in _WORD.findall(text) if not _HESITATION.fullmatch(word) for part in _spelt_out(word))
    return [word for word, _ in groupby(words)]


def _spelt_out(word: str) -> list[str]:
    """Return the words that a contraction stands for, or else the word itself."""
    if word in _SPELT_OUT:
        return _SPELT_OUT[word].split()
    negated = _NEGATED.fullmatch(word)
    if negated:
        return [negated[1], "not"]
    stem, _, ending = word.partition("'")
    return [stem, _ENDINGS[ending]] if ending in _ENDINGS else [word]


def _symbols(words: list[str]) -> list[str]:
    """Replace words with symbols that show how a sentence is phrased, and hide what it is about.

    A known phrase becomes the name of its kind, as "follow up" becomes TASK, and the longest phrase wins. Of the other
    words, a grammar word stays, and the rest become placeholders such as "_".
    """
    kinds, longest = _phrases()
    symbols = []
    at = 0
    while at < len(words):
        most_words = min(longest.get(words[at], 0), len(words) - at)
        for length in range(most_words, 0, -1):
            phrase = tuple(words[at : at + length])
            if phrase in kinds:
                symbols.append(kinds[phrase])
                at += length
                break
        else:
            symbols.append(_symbol(words[at]))
            at += 1
    return symbols


def _symbol(word: str) -> str:
    """Return a grammar word as it is, and for any other word a symbol that shows only its form, such as _ING or N."""
    if word in _GRAMMAR:
        return word
    if word[0].isdigit():
        return "NTH" if word.endswith(("st", "nd", "rd", "th")) else "N"
    if len(word) > 5 and word.endswith(("ed", "ing")):
        return "_ED" if word.endswith("ed") else "_ING"
    return "_"


@cache
def _phrases() -> tuple[dict[tuple[str, ...], str], dict[str, int]]:
    """Return each known phrase's kind, and for each word the length of the longest phrase that starts with it.

    A kind is a label such as TASK. In `KINDS`, commas separate the phrases, and "/" the choices for one word. A phrase
    that is listed twice keeps its first kind.
    """
    kinds: dict[tuple[str, ...], str] = {}
    for kind, phrases in KINDS.items():
        for phrase in phrases.split(","):
            for words in product(*(choices.split("/") for choices in phrase.split())):
                kinds.setdefault(words, kind)
    return kinds, {words[0]: len(words) for words in sorted(kinds, key=len)}
