"""Reduces a spoken sentence to cues of what it does, leaving out what it is about.

Each phrase in `_KINDS` becomes the name of its kind, grammar words stay, and any other word becomes "_". So
"I'll send the contract by Friday" reads "i will TASK the _ by DAY", and no subject's words can be given a weight.
"""

import re
from functools import cache
from itertools import groupby, pairwise, product

_LONGEST = 600  # characters read of a sentence
_WORD = re.compile(r"[^\W_]+(?:['_][^\W_]+)*")
_NOISE = re.compile(
    r"[\[(<{*] ?(inaudible|unintelligible|indistinct|cross-? ?talk|laugh|chuckl|cough|sigh|pause|silence|music|noise"
    r"|applause|blank.audio|vocalsound|disfmarker|gap|unk)[^\])>}*]{0,20}[\])>}*]"
)
_HESITATION = re.compile(r"u+[hm]+|e+r+m*|e+h+|a+h+|o+h+|ooh+|h+m+|m+h*m+|mh|huh|aha|hah?|(ha)+|o+ps")
_BACKCHANNEL = re.compile(
    r"(?:(?:you know|i mean|i see|i think|i guess|all right|thank you|got it|of course|(?:kind|sort) of|let us see"
    r"|that is (?:right|true)|yeah|yea|yes|yep|yup|no|nope|nah|okay|ok|kay|right|alright|sure|well|so|and|but|or|then"
    r"|like|just|now|anyway|actually|basically|really|exactly|indeed|true|good|great|cool|nice|fine|wow|thanks|sorry"
    r"|the|a|i|it|we|that|[b-z]) )*+"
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

_GRAMMAR = frozenset(
    """i we you he she they it me us them my our your their this that these those there the a an some any all both
    am is are was were be been have has had do does did will would shall should can could might may must not no never
    to of for with on in at by from about as up out over before after until within than and or but so if because
    then now just only also too very more less still yet already again really well okay yes right
    what who when where why how which whether need want think know mean go going get got make use have keep say""".split()
)

# A phrase's words are in turn any of those that "/" separates. The longest phrase wins, and then the first kind.
_KINDS = {
    "HARMLESS": """no/without problem/problems/issue/issues/worries/trouble/concerns/risk/blockers/complaints/errors,
        not/never a/an/any problem/problems/issue/issues/concern/concerns/risk/blockers/trouble/worry,
        not a big/real problem/issue/deal, not really a/an problem/issue, no big/real/major deal/problem/problems/issues,
        not worry/worried/bad/blocked/broken/difficult/hard, not too bad, nothing wrong/blocking/broken, nothing to worry,
        nothing is wrong/blocking/broken, not be a/an problem/issue, without a/any problem/problems/issues/trouble""",
    "SOLVED": """fixed, solved, resolved, sorted, repaired, cleared up, went away, works/working fine/well/now/again,
        on track/schedule/budget, all good, back to normal, no longer a/an problem/issue""",
    "PROBLEM": """problem/problems/problematic/issue/issues/trouble/blocker/blockers/snag/drawback/drawbacks/downside,
        disadvantage/disadvantages/obstacle/bottleneck/setback/difficulty/difficulties/dilemma/showstopper/headache,
        concern/concerns/concerned/worry/worries/worried/worrying/risk/risks/risky/danger/dangerous/unsafe/hazard,
        the catch, red flag, bad news, not happy/comfortable, nervous, uneasy""",
    "FAULT": """broken/broke/breaks/breaking/fail/fails/failed/failing/failure/failures/crash/crashes/crashed/crashing,
        bug/bugs/error/errors/fault/faulty/defect/defective/outage/leak/leaks/leaking/leaked/damage/damaged/cracked,
        blocked/blocking/stuck/stalled/delay/delays/delayed/overdue/missing/missed/wrong/mistake/corrupted/flooded,
        shortage/shortfall/understaffed/overloaded/overbooked/complaint/complaints/complaining/complained/struggling,
        rejected/refused/refusing/expired/unstable/unreliable/flaky/conflict/clash/clashes/worse/lost/losing/slipping,
        not work/working/fit/loading/responding/enough/arrived/afford/cope/allowed/available, not have enough,
        stopped working, behind schedule/on, is/are/running/falling behind/late/down/short/low, over budget, short of/on,
        run/ran/running/runs out, out of stock/time/money/order, held/holding up, times/timing/timed out, went down,
        too many/much/few/little/slow/small/big/high/low/long/late/tight/heavy, fell through, pulled out, double booked""",
    "HARD": """difficult/hard/harder/tricky/impossible/complicated/complex/confusing/annoying/awkward/bad/poor/slow,
        expensive/costly/unfortunately/afraid/lack/limited/limitation/unable/useless/frustrating, not possible/easy""",
    "COST": "cost/costs/price/budget/money/cheap/cheaper/afford/spend/pay/extra",
    "UNSURE": """not sure/certain/clear/know/convinced, no idea, unclear/unsure/unknown/uncertain/unresolved/doubt,
        nobody knows, no one knows, open question/issue, question is, wonder/wondering, depends/depend, up in the air""",
    "UNDECIDED": """not/never decided/agreed/settled/decide/agree/chosen/approved, not yet/been decided/agreed/settled,
        to decide/choose/agree, to be decided, undecided, no decision/agreement, not made a/any decision, tbd,
        to make a/the decision, before we decide, can/should/shall we decide, disagree""",
    "DECIDED": """decided/agreed/settled/approved/unanimous/unanimously/chose/chosen/opted/voted/resolved,
        decision is/was/stands, final/our/the decision, made a/the decision/call, is final, we agree, we all agree,
        settles it, motion carries/carried/passes/passed, green light, signed off, the verdict, consensus, a deal,
        locked/lock in, lock it/that in, the plan is, ruled out, off the table, from now on, going forward, a go""",
    "CHOOSE": """go/going/went with/for/ahead, stick/sticking/stay/staying with/to, settle/settling on, opt/opting for,
        choose/pick, switch/switching/move/moving to, do it/that/this then, do that, leave/leaving it/that/out""",
    "DROP": """drop/dropping/scrap/scrapping/cancel/cancelling/canceling/skip/skipping/ditch/postpone/postponing,
        keeping/adopt/adopting/approve/accept/accepting/reject/abandon/remove/cut/cutting/include/forget, get rid""",
    "DECIDE": "decide/decides/deciding/decision/decisions/choice/vote/conclusion/conclude/agree/agreement",
    "BETTER": "better/best/prefer/enough/definitely/important, good/great idea, sounds good/great, makes sense",
    "MAYBE": "maybe/perhaps/possibly/probably/suppose/guess/suggest/propose/option/options/either/instead/otherwise",
    "ACTION": """action/actions item/items/point/points/for/on, an action to, take an/the action, todo/todos,
        to do list/for, next step/steps, homework/assignment/assignments/task/tasks/instructions""",
    "OWNS": """responsible for, in charge of, assigned/assign/volunteer/volunteered/volunteers/owns, your/my job,
        leave it/that with/to me, i am on it, is on me/you, down/up to you, is yours, supposed to, put me down""",
    "ASK": """can/could/would/will you, please, need/want/like/ask/asking you to, if you can/could, make sure,
        not forget, remember to, remind me, can/could someone/somebody/anyone/everyone, can/could one of you""",
    "TASK": """send/email/mail/call/phone/ring/text/message/ping/contact/write/draft/prepare/book/schedule/arrange,
        organise/organize/order/buy/check/review/update/fix/investigate/research/chase/ask/tell/remind/invite/share,
        circulate/forward/submit/file/upload/post/print/finish/complete/deliver/handle/confirm/test/collect/bring,
        create/report/sign/renew/notify/inform/raise/document/evaluate/compile/gather/ship/publish/coordinate/own,
        look into/at/up, take a look, have a look, follow up, work on/out/together, take care, find/figure/sort out,
        set/pick/draw/write up, put together, come up with, get back, reach out, get in touch, talk/speak to/with,
        take that/this/it, deal with, focus on, think about, hand in, drop off, get a quote, let you/them know""",
    "TASKING": """working/looking/doing/preparing/sending/writing/checking/handling/drafting/taking/getting/thinking,
        making/bringing/calling/evaluating/focusing""",
    "TALK": """see/show/start/begin/explain/present/recap/summarise/summarize/admit/repeat/hear/imagine/believe,
        move on, go through/over, talk about, be honest/brief/quick, pass/hand over, skip ahead, tell you, discuss""",
    "LATER": """after this/the/our meeting/call, next meeting/time/session/stage/phase, afterwards/later/offline,
        meantime/meanwhile, after this/lunch, we meet again, straight/right away, asap, as soon as, first thing""",
    "MEETING": "meeting/meetings/minutes/agenda/notes/summary",
    "DUE": """deadline/deadlines/due/cutoff/expires/expire/closes, cut off, at the latest, no/not later than,
        at the very latest, time limit, in time for, target/closing/delivery date, last day to/for""",
    "AGO": """yesterday/ago/earlier/previously, last night/week/month/year/time/meeting/term/summer/weekend,
        last monday/tuesday/wednesday/thursday/friday/saturday/sunday, used to, the other day""",
    "HABIT": "every/usually/always/often/sometimes/normally/typically/daily/weekly",
    "DAY": """monday/tuesday/wednesday/thursday/friday/saturday/sunday/tomorrow/tonight/today/noon/midday/midnight,
        january/february/march/april/june/july/august/september/october/november/december/christmas/easter,
        eod/eow/cob/q1/q2/q3/q4/lunchtime/weekend, of/in/by/before/until may, close of business/play, o'clock,
        next/this week/month/year/quarter/term/sprint/morning/afternoon/evening/spring/summer/autumn/winter,
        end of day/week/month/year/term/play, end of the/this/next day/week/month/year/quarter/term/sprint,
        month/year end""",
    "SPAN": "minute/hour/hours/day/days/week/weeks/fortnight/month/months/year/years",
    "NTH": """first/second/third/fourth/fifth/sixth/seventh/eighth/ninth/tenth/eleventh/twelfth/thirteenth/fourteenth,
        fifteenth/sixteenth/seventeenth/eighteenth/nineteenth/twentieth/thirtieth""",
    "N": """one/two/three/four/five/six/seven/eight/nine/ten/eleven/twelve/fifteen/twenty/thirty/forty/fifty/sixty,
        hundred/thousand/million/half""",
    "NEED": "have/has/got/need/needs/ought to, must",
    "LETS": "let us",
    "ANYONE": "anyone/anybody/someone/somebody/everyone/everybody",
    "PAST": "sent/went/saw/came/took/gave/made/said/told/wrote/bought/brought/spoke/met/ran/thought/found/paid/had",
    "_": "by the way, at the end of the day, due to, go with you/me/him/her/them",
}

_WILL = r"(will|shall|going to)( (also|just|then|now|all|both|still|NEED|go|and|_ to))*"
_WHEN = r"((the|this|_|N) )?(DAY|NTH)"
_PATTERNS = {
    name: re.compile(f" ({pattern}) ")
    for name, pattern in {
        "promise": rf"i (am )?{_WILL} (TASK|do|get|make|be TASKING)|(i can|_ me) TASK",
        "assignment": rf"(you|_|he|she|N)( is| are)? {_WILL} (TASK|do|get|make|be TASKING)",
        "plan": rf"we (are )?{_WILL} (TASK|be TASKING)",
        "duty": r"(i|you|_|he|she|we|ANYONE) (have |will |still |also )?(NEED|should) TASK",
        "request": r"ASK( (also|just|to|you|all|ASK))* (TASK|do|get|make)",
        "small request": r"ASK( (just|all|ASK))* (TALK|say|go)",
        "order": r"\^( (okay|so|and|then|_))* TASK",
        "listed": r"\^ _ to TASK",
        "future": _WILL,
        "own future": rf"i (am )?{_WILL} (?!not|be|TALK)\S+",
        "choice": rf"(we( are)?( {_WILL})?|LETS)( (just|all|not|BETTER))* (CHOOSE|DROP|use|keep)",
        "joint future": rf"we (are )?(not )?{_WILL}|LETS",
        "next topic": rf"({_WILL}|LETS) TALK",
        "proposal": r"we (should|could|can|might|NEED)|(should|shall|could|can) we",
        "ruling": r"we (do )?not (want|need)|we (will not|are not)",
        "it is then": r"it is( then)? \$|then \$",
        "time limit": rf"(by|before|until|DUE( is| on| by| in| at)*) ({_WHEN}|(the )?LATER)",
        "hour limit": r"(by|before|until) N( N)?( (_|am|DAY))? (\$|DAY|on|DUE)|by then",
        "span limit": r"(within|have|have got|DUE in) (the )?(_ )?((N|a|an) )+SPAN|SPAN (left|to TASK)",
        "timed task": rf"({_WILL}|NEED|ASK|can) (TASK|do|get|have|be _ED) (\S+ ){{0,8}}DAY",
        "needed by": r"(NEED|need|will|want|ASK|should) (\S+ ){0,12}(by|before|within) (\S+ ){0,2}(DAY|NTH|N|SPAN|LATER|MEETING)",
        "inability": r"(can|could) not|not (\S+ ){0,4}yet|still (\S+ ){0,2}(not|no)",
        "supposing": r"if (we|you|i|it|they)",
        "asking word": r"\^( (okay|so|and|but|well|then|yes|now))* (what|who|when|where|why|how|which)"
        r"( _| N| SPAN)? (is|are|was|were|do|does|did|will|would|shall|should|can|could|has|have|about)",
        "inversion": r"\^( (okay|so|and|but|or|well|then|yes|now|_))? (is|are|was|were|do|does|did|will|would|shall"
        r"|should|can|could|has|have)( not)? (i|we|you|he|she|they|there|ANYONE)"
        r"|\^( (okay|so|and|but|or))? (is|are|was|does|did|will|would|should|has)( not)? (it|that|this|the)",
    }.items()
}


def is_filler(sentence: str) -> bool:
    """Whether it has nothing but hesitation and backchannel."""
    return bool(_BACKCHANNEL.fullmatch("".join(f"{word} " for word in _words(sentence))))


def cues_of(sentence: str) -> list[str]:
    """Its symbols, their pairs, the patterns that they make (marked "~") and its shape (marked "#"), each once."""
    words = _words(sentence[:_LONGEST])
    symbols = ["^", *(symbol for symbol, _ in groupby(_symbols(words))), "$"]
    text = f" {' '.join(symbols)} "
    cues = [*symbols[1:-1], *map(" ".join, pairwise(symbols))]
    cues += [f"~{name}" for name, pattern in _PATTERNS.items() if pattern.search(text)]
    cues += [f"#over {length} words" for length in (2, 4, 7, 11, 16, 24) if len(words) > length]
    if "?" in sentence:
        cues.append("#question mark" if len(words) > 3 else "#short question")
    return list(dict.fromkeys(cues))


def _words(sentence: str) -> list[str]:
    """In lower case, with contractions spelt out, and without hesitations or stammered repeats."""
    text = _NOISE.sub(" ", sentence.lower().replace("’", "'")).replace(" n't", "n't")
    text = re.sub(r" (?='(?:ll|re|ve|m|d|s)\b)", "", text)
    words = (part for word in _WORD.findall(text) if not _HESITATION.fullmatch(word) for part in _spelt_out(word))
    return [word for word, _ in groupby(words)]


def _spelt_out(word: str) -> list[str]:
    if word in _SPELT_OUT:
        return _SPELT_OUT[word].split()
    if negated := _NEGATED.fullmatch(word):
        return [negated[1], "not"]
    stem, _, ending = word.partition("'")
    return [stem, _ENDINGS[ending]] if ending in _ENDINGS else [word]


def _symbols(words: list[str]) -> list[str]:
    (kinds, longest), symbols, at = _phrases(), [], 0
    while at < len(words):
        lengths = range(min(longest.get(words[at], 0), len(words) - at), 0, -1)
        length = next((n for n in lengths if tuple(words[at : at + n]) in kinds), 0)
        symbols.append(kinds[tuple(words[at : at + length])] if length else _symbol(words[at]))
        at += length or 1
    return symbols


def _symbol(word: str) -> str:
    if word in _GRAMMAR:
        return word
    if word[0].isdigit():
        return "NTH" if word.endswith(("st", "nd", "rd", "th")) else "N"
    return "_ED" if len(word) > 5 and word.endswith("ed") else "_"


@cache
def _phrases() -> tuple[dict[tuple[str, ...], str], dict[str, int]]:
    """Each phrase's kind, and for each word the length of the longest phrase that it starts."""
    kinds: dict[tuple[str, ...], str] = {}
    for kind, phrases in _KINDS.items():
        for phrase in phrases.split(","):
            for words in product(*(choices.split("/") for choices in phrase.split())):
                kinds.setdefault(words, kind)
    return kinds, {words[0]: len(words) for words in sorted(kinds, key=len)}
