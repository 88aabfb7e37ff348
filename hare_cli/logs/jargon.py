"""What small models don't know of logs: which words mean failure, and which can stand for one another."""

import re

from hare_cli.words.analysis import stem
from hare_cli.words.stop_words import STOP_WORDS

from .outcomes import NO_FAILURE, NO_SUCCESS, may_be_a_name
from .wording import is_an_outcome

_FAILURE = re.compile(
    r"""\b(?:fail\w*|err|errors?|exceptions?|fatal|panic\w*|crash\w*|abort\w*|segfault\w*|fault[sy]?|oops
    |traceback|refus\w+|reject\w*|den(?:y|ied|ies|ial)|declin\w+|forbidden|unauthori[sz]ed|invalid
    |illegal|bad|wrong|incorrect|malformed|corrupt\w*|broken?|breaks|unable|cannot|can['’]?t
    |couldn['’]?t|could\ not|won['’]t|un(?:reachable|available|healthy|expected\w*|known|handled|caught
    |responsive|recoverable|successful\w*)|time[ds]?\ ?out|timing\ out|deadlock\w*|lost|los[es]|losing
    |missing|absent|no\ such|no\ \w+\ (?:left|available)|exhaust\w+|exceed\w*|too\ \w+|out\ of
    |full(?![\ -][a-z])|(?:is|are|was|nearly|almost|disk|queue|buffer|table)\ full
    |overflow\w*|expired?|killed|died|dead|dying|(?<!shut\ )(?<!shutting\ )(?<!torn\ )(?<!scaled\ )down
    |offline|dropp\w+|stuck|hung|hangs?|hanging|stall\w*|slow\w*|overheat\w*|critical|problems?|trouble
    |insufficient|mismatch\w*|conflict\w*|violat\w+|blocked|bounced?|bouncing|deferred|degraded
    |abnormal\w*|attack\w*
    |brute|guess\w*|intru\w+|hack\w*|break-in|abus\w+|disagree\w*|inconsisten\w+|leak\w*|flapping|outage|starv\w+
    |suspicious|oom\w*|throttl\w+|(?:does|did|is|are|was|were|do|has|have)n['’]?t
    |not|no\ longer|never)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_NONE = re.compile(
    r"\b(?:no|without|zero)(?: \w+)? (?:errors?|failures?|problems?|faults?|exceptions?)\b", re.IGNORECASE
)
_SUCCESS = re.compile(
    r"\b(?:succe(?:ss|ed)\w*|ok|okay|complete[ds]?|finish\w*|done|accepted|healthy|passed|ready|established|restored"
    r"|recovered|resolved|approved|granted|delivered|connected|started|opened|online)\b",
    re.IGNORECASE,
)

_ANY_FAILURE = re.compile(
    r"\b(?:fail\w*|errors?|problems?|issues?|trouble|wrong|bad|broken?|breaks|not working)\b", re.IGNORECASE
)
_VAGUE = STOP_WORDS | {
    "something",
    "anything",
    "any",
    "some",
    "goes",
    "went",
    "going",
    "happened",
    "occurred",
    "thrown",
}

# Words that one may stand for another between a person's query and a program's log.
_FAMILIES = """
login logon signin auth authentication authenticate password credential passphrase publickey pam sshd
user account username somebody someone person
root superuser admin administrator sudo su privilege
database db sql postgres postgresql mysql mariadb sqlite mongo mongodb jdbc psycopg deadlock
memory ram heap oom swap malloc dimm
disk drive storage volume filesystem partition sector ssd hdd nvme sda raid
space full quota capacity enospc
network connection connect socket tcp link route unreachable reach ethernet eth wifi wlan peer
dns resolve resolver lookup hostname nxdomain getaddrinfo
certificate cert tls ssl handshake https
email mail smtp sendmail postfix imap mailbox
payment pay charge card billing invoice checkout purchase
refuse reject decline deny forbid forbidden block unauthorized
crash panic segfault abort fatal die dead kill abnormally coredump dump
start boot startup launch spawn restart reboot initialize
stop shutdown halt terminate exit quit destroy teardown
delete remove purge clean cleanup prune evict erase
timeout expire deadline silent unresponsive hang hung stuck stall
slow latency lag delay took duration elapsed
hot heat overheat temperature temp thermal fan
power battery psu voltage electrical ups
machine host node server computer
vm instance guest container pod
job task worker attempt work
schedule cron timer periodic
save write persist snapshot checkpoint flush backup
load read restore open
config configuration setting
update upgrade install deploy release rollout
leader master primary elect election failover
replica follower standby secondary replication
permission access privilege
guess brute attack intrusion invalid incorrect wrong bad
missing absent found exist unknown
old outdated deprecated obsolete legacy stale
sleep suspend hibernate
wake resume
print printer cups
clock ntp chrony
limit exceed maximum max throttle exhaust
disconnect drop reset broken lost closed
finish complete done succeed success successfully ok
"""


def _kin_by_stem() -> dict[str, set[str]]:
    """Map each stem to all the stems that can stand for it. Each line of `_FAMILIES` is a group of such words."""
    kin: dict[str, set[str]] = {}
    for family in _FAMILIES.strip().split("\n"):
        stems = {stem(word) for word in family.split()}
        for member in stems:
            kin.setdefault(member, set()).update(stems)
    return kin


_KIN = _kin_by_stem()


def tells_of_failure(text: str) -> bool:
    """Say whether the text has a word for failure.

    One that is denied, as in "no errors" or "failed=0", doesn't count.
    """
    return bool(_FAILURE.search(_without_denials(text)) or NO_SUCCESS.search(text))


def tells_of_success(text: str) -> bool:
    """Say whether the text has a word for success or denies a failure, and tells of no other failure."""
    return bool(_SUCCESS.search(text) or denies_a_failure(text)) and not tells_of_failure(text)


def denies_a_failure(text: str) -> bool:
    """Say whether the text says that there was no failure of some kind, as "0 errors" does."""
    return _without_denials(text) != text


def _without_denials(text: str) -> str:
    """Take out the phrases that say there was no failure, such as "0 errors" and "without problems"."""
    text = NO_FAILURE.sub(lambda denial: denial[0] if may_be_a_name(denial) else "", text)
    return _NONE.sub("", text)


def kin_of(term: str) -> set[str]:
    """Return the stems that can stand for this term, itself included."""
    return _KIN.get(term, {term})


def is_only_of_failure(query: str) -> bool:
    """Say whether a query asks for any failure at all, as "something went wrong" does."""
    return bool(_ANY_FAILURE.search(query)) and _VAGUE.issuperset(
        re.findall(r"\w+", _ANY_FAILURE.sub("", query).lower())
    )


def is_telling(word: str) -> bool:
    """Say whether a word can tell what happened: jargon, a verb, an outcome, or a word for failure or success.

    An outcome is a value such as a status or an exit code. Any other word may be a mere name.
    """
    bare = word.lower().rstrip(":,")
    is_known = stem(bare) in _KIN
    is_a_verb = len(bare) > 4 and bare.endswith(("ed", "ing"))
    return is_known or is_a_verb or is_an_outcome(bare) or bool(_FAILURE.match(bare) or _SUCCESS.match(bare))
