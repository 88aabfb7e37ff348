import pytest

from hare_cli.errors import HsearchError
from hare_cli.logs.grouping import LineKinds, records_in
from hare_cli.queries.fields import check_levels
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.tokens import squeezed

LINES = {
    "bad gateway": '::1 - ana [05/Jan/2026:12:00:07 +0000] "GET /api/cart HTTP/1.1" 502 9 "-" "curl" 1.500',
    "not found": '::1 - - [05/Jan/2026:12:00:07 +0000] "GET /ana HTTP/1.1" 404 512 "-" "curl" 0.002',
    "slow": "2026-01-05 12:00:07.1 UTC [500] LOG:  duration: 1501.317 ms  statement: select 1",
    "quick": "2026-01-05 12:00:07.1 UTC [500] LOG:  duration: 150.317 ms  statement: select 1",
    "refused": '2026-01-05 12:00:07.1 UTC [41] FATAL:  password authentication failed for user "bob"',
    "object": '{"level":"warn","msg":"served","http":{"status_code":503},"latencyMs":2100,"user":{"name":"Ana"}}',
    "ssh": "Jan  5 12:00:07 wren sshd[4]: Accepted publickey for anabel from 10.0.0.7 port 500",
    "plain": "12:00:07 ERROR upload took 2m30s size=3MB timeout=5",
}


def matching(query):
    literal = LiteralQuery(query, "hybrid")
    assert not literal.needs_a_model
    records = zip(LINES, records_in(list(LINES.values()), 1, LineKinds(())), strict=True)
    return {name for name, record in records if literal.allows(record.text, squeezed(record.text), record)}


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("status>=500", {"bad gateway", "object"}),
        ("5xx", {"bad gateway", "object"}),
        ("status=404,503", {"not found", "object"}),
        ("status!=502", {"not found", "object"}),
        ("status>=400 -5xx", {"not found"}),
        ("level>=error", {"bad gateway", "refused", "plain"}),
        ("level=WARN", {"not found", "object"}),
        ("level<warning", {"slow", "quick"}),
        ("duration>1s", {"bad gateway", "slow", "object", "plain"}),
        ("duration>=2min", {"plain"}),
        ("duration<200ms", {"not found", "quick"}),
        ("user=ana", {"bad gateway", "object"}),
        ("user=bob", {"refused"}),
        ("user=ana*", {"bad gateway", "object", "ssh"}),
        ("user=ana 5xx path=/api/*", {"bad gateway"}),
        ("source=sshd", {"ssh"}),
        ("size>2MB timeout<=5", {"plain"}),
        ("bytes>500", {"not found"}),
        ("absent>0", set()),
    ],
)
def test_conditions_on_fields_need_no_model(query, names):
    assert matching(query) == names


def test_words_beside_a_field_keep_their_meaning():
    literal = LiteralQuery("the upload failed level>=error", "hybrid")
    assert (literal.meaning, [field.name for field in literal.fields]) == ("the upload failed", ["level"])


def test_a_level_that_does_not_exist_is_refused():
    check_levels("level>=warn level=banana")
    with pytest.raises(HsearchError, match="give one of debug, info"):
        check_levels("level>=eror")
