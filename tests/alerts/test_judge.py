"""What matches, with the real encoder and the real judge."""

import json
import re

import pytest
from made_up import GITHUB
from support import prose, write

from hare_cli.engines.entailment import Entailment
from hare_cli.engines.spec import EngineError
from hare_cli.errors import HsearchError
from hare_cli.operations.judge import _remembered_odds

SHOP = """\
2026-03-02 09:00:01 INFO GET /health 200 2ms
2026-03-02 09:00:02 INFO database vacuum finished without errors
2026-03-02 09:00:03 ERROR checkout crashed for cart 51
Traceback (most recent call last):
  File "/srv/shop/cart.py", line 12, in save
    cursor.execute(query)
psycopg.OperationalError: server closed the connection unexpectedly
2026-03-02 09:00:04 INFO payment approved for order 7001 from 10.0.0.1
2026-03-02 09:00:05 WARN charge_declined order=7002 reason=expired_card from 10.0.0.15
2026-03-02 09:00:06 INFO GET /cart 503 9ms
{"time":"2026-03-02T09:00:07Z","level":"error","msg":"card was declined","order":7003,"shop":"Caf\\u00e9 Zo\\u00eb"}
2026-03-02 09:00:08 WARN java.net.NoRouteToHostException: mail-1 is gone, ERR_CONN_RESET, total 1,250.00
2026-03-02 09:00:09 INFO ran rm -rf on the cache
"""
TALK = """\
Ana: Um , so .
Bo: For the roof there is slate or copper, and slate is cheaper.
Ana: OK, we'll go with that.
Bo: Mm-hmm.
Bo: I'll email the surveyor by Thursday.
Ana: The trouble is that the scaffolding still hasn't arrived.
Bo: No problem, I saw an action film while I waited.
Ana: As for lunch, there is soup or there are sandwiches.
Bo: Right, let's go with that.
"""


def lines(matches):
    return [match["line"] for match in matches]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a payment was refused", [9, 11]),
        ("a payment went through", [8]),
        ("a payment was refused for order 7003", [11]),
        ("a payment was refused -expired", [11]),
        ('a payment was refused "expired_card"', [9]),
        ("the printer is out of paper", []),
    ],
)
def test_failure_is_told_from_success(app, query, expected):
    assert lines(app.filtered(SHOP, query)) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("WARN", [9, 12]),
        ("10.0.0.1", [8]),
        ("7002", [9]),
        ("order=7002", [9]),
        ("NoRouteToHostException", [12]),
        ("NoRoute", [12]),
        ("errConnReset", [12]),
        ("1250.00", [12]),
        ("cart.py", [3]),
        ("09", []),
        ("order=7003", [11]),
        ("WARN -10.0.0.15", [12]),
        ("WARN -7002", [12]),
        ("mail-2", []),
        ('"closed the connection"', [3]),
        ('"cafe zoe"', [11]),
        ('"connection closed"', []),
        ("WARN -NoRouteToHostException", [9]),
    ],
)
def test_codes_and_phrases_match_where_they_occur_and_need_no_model(app, query, expected):
    app.library.runner = None
    found = app.filtered(SHOP, query)
    assert lines(found) == expected
    assert all(match["marks"] and match["score"] == 1 for match in found)


def test_a_trace_is_read_for_what_went_wrong(app):
    found = app.filtered(SHOP, "the database is failing")
    assert max(found, key=lambda match: match["score"])["line"] == 3
    assert set(lines(found)).isdisjoint([1, 2, 8, 9, 11, 13])


def test_modes(app):
    assert lines(app.filtered(SHOP, "declining", mode="keyword")) == [9, 11]
    assert lines(app.filtered(SHOP, "cards declin*", mode="keyword")) == [9, 11]
    assert lines(app.filtered(SHOP, "payment refused", mode="keyword")) == []
    assert 13 in lines(app.filtered(SHOP, "rm -rf"))
    assert lines(app.filtered(SHOP, "payment refused", mode="semantic")) == [9, 11]
    assert lines(app.filtered(SHOP, "7002", mode="semantic")) == []


def test_a_match_is_the_whole_record_with_its_fields(app):
    [match] = app.filtered(SHOP, "psycopg", mode="keyword")
    assert (match["start_line"], match["end_line"], match["text"]) == (3, 7, "\n".join(SHOP.split("\n")[2:7]))
    assert (match["timestamp"], match["level"]) == ("2026-03-02 09:00:03", "error")
    assert match["message"] == "checkout crashed for cart 51"


def test_any_failure(app):
    assert lines(app.filtered(SHOP, "something went wrong")) == [3, 9, 10, 11, 12]


def test_one_kind_of_failure_is_not_every_kind(app):
    assert {9, 11}.isdisjoint(lines(app.filtered(SHOP, "a segfault occurred", "deadlock", "overheating")))


@pytest.mark.parametrize(
    ("query", "bad", "good"),
    [
        ("login failed for user zed", "WARN bad password for user zed", "INFO login ok for user zed"),
        ("login failed for user zed", "WARN login failed for user zed", "WARN login failed for user bo"),
        ("the disk is full", "INFO disk usage 97%", "INFO disk usage 12%"),
        ("the job failed", 'level=info msg="job done" success=false', 'level=info msg="job done" failed=0 err=nil'),
        ("a successful login", "INFO session opened for bo", "INFO login attempt: unknown user"),
        ("ERROR", '{"level": "error", "msg": "saved"}', '{"level": "info", "msg": "saved", "error": null}'),
    ],
)
def test_near_misses(app, query, bad, good):
    assert [match["text"] for match in app.filtered(f"{good}\n{bad}\n", query)] == [bad]


def test_a_threshold_leaves_codes_and_phrases_alone(app):
    found = app.filtered(SHOP, "7002", '"rm -rf"', "the database is failing", threshold=0.99)
    assert [(match["line"], match["score"]) for match in found] == [(9, 1), (13, 1)]


def test_a_threshold_is_a_cosine_and_decides_alone(app):
    everything = app.filtered(SHOP, "the database is failing", threshold=-1)
    assert lines(everything) == [1, 2, 3, *range(8, 14)]
    bar = sorted(match["score"] for match in everything)[-3]
    assert app.filtered(SHOP, "the database is failing", threshold=bar - 1e-4) == [
        m for m in everything if m["score"] >= bar
    ]


def test_a_template_is_judged_once_and_a_named_user_on_each_record(app, monkeypatch):
    judge = app.models.judge.now(print)
    _remembered_odds.clear()
    asked = []
    monkeypatch.setattr(judge, "log_odds", lambda pairs, real=judge.log_odds: asked.extend(pairs) or real(pairs))
    users = [a + b + "ka" for a in "bcdfg" for b in "aeiou"] * 20
    log = "".join(
        f"Mar  2 09:00:01 gate sshd[{n}]: Failed password for {user} from 10.0.0.{n % 99}\n"
        for n, user in enumerate(users)
    )
    assert len(app.filtered(log, "login failed")) == len(users)
    assert 0 < len(asked) <= 10
    assert {match["text"].split()[8] for match in app.filtered(log, "login failed for goka")} == {"goka"}


def test_examples_sharpen_a_query(app):
    query = "a payment was refused"
    gone = "12:00:00 WARN java.net.NoRouteToHostException: mail-2 is gone, ERR_CONN_RESET"
    assert lines(app.filtered(SHOP, query, unlike="WARN charge_declined order=1 reason=expired_card")) == [11]
    assert lines(app.filtered(SHOP, query, unlike="payment approved")) == [9, 11]
    assert lines(app.filtered(SHOP, query, like=gone)) == [9, 11, 12]
    assert set(lines(app.filtered(SHOP, like=gone))) - {3} == {12}  # That lost its connection too.
    with pytest.raises(HsearchError, match="by words alone"):
        app.filtered(SHOP, query, like=gone, mode="keyword")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("action item", [5]),
        ("a deadline", [5]),
        ("a problem", [6]),
        ("a decision", [3, 9]),
        ("a decision about the roof", [3]),
    ],
)
def test_speech(app, query, expected):
    found = app.filtered(TALK, query)
    assert lines(found) == expected
    assert all(match["text"].startswith(f"{match['speaker']}: {match['message']}") for match in found)


def test_a_sentence_is_read_after_what_came_before_and_filler_never_matches(app):
    scores = {match["line"]: match["score"] for match in app.filtered(TALK, "slate roofs", threshold=-1)}
    assert list(scores) == [2, 3, 5, 6, 7, 8, 9]
    assert scores[3] > app.filtered(TALK.split("\n")[2], "slate roofs", threshold=-1)[0]["score"] + 0.05


def test_without_the_judge_it_says_so_and_goes_on(app, monkeypatch):
    def refuse(*arguments):
        raise EngineError("can't download it")

    monkeypatch.setattr(app.models.judge, "now", refuse)
    assert set(lines(app.filtered(SHOP, "a payment was refused"))) - {3} == {9, 11}  # A checkout crashed there.
    [note] = app.notes
    assert "no judge" in note and "can't download it" in note


def test_a_language_model_gets_each_candidate_once_with_no_secret(app, endpoint, monkeypatch):
    with pytest.raises(HsearchError, match="needs an endpoint"):
        app.filtered(SHOP, "a payment was refused", judge="llm")
    monkeypatch.setenv("HSEARCH_REWRITE_URL", endpoint.url)
    endpoint.reply = lambda request: "Yes." if "approved" in request["messages"][1]["content"] else "No"
    text = SHOP * 2 + "09:00:10 ERROR payment refused, password=zqHunterXy!\n"
    assert len(app.filtered(text, "the payment was declined")) > 2 and not endpoint.requests
    assert lines(app.filtered(text, "a payment", judge="llm", include_secrets=True)) == [8, 21]
    sent = [json.dumps(body) for _, body in endpoint.requests]
    assert len(set(sent)) == len(sent) and "masked" in "".join(sent)
    assert not any(word in "".join(sent) for word in ("Hunter", "7001", "10.0.0.1", "health"))
    endpoint.status = 500
    assert lines(app.filtered(SHOP, "a payment was refused", judge="llm")) == [9, 11]
    assert "answered 500" in app.notes[-1]


@pytest.mark.parametrize(
    "record",
    [
        {"msg": "login", "password": "zq-Hunter-77"},
        {"msg": "login", "body": json.dumps({"password": "zq-Hunter-77"})},
        {"msg": "login", "env": [{"name": "DB_PASSWORD", "value": "zq-Hunter-77"}]},
        {"msg": f"login é\n{GITHUB}"},
    ],
)
def test_an_objects_secrets_are_masked_in_matches_and_neighbours(app, record):
    found = json.dumps(app.filtered(f"{json.dumps(record)}\n" * 2, "login", mode="keyword", context=1))
    assert "[masked]" in found and "Hunter" not in found and GITHUB not in found


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")])
def test_a_pipe_as_people_really_save_it(app, encoding, end):
    text = SHOP + "2026-03-02 09:00:10 ERROR la connexion à la base a échoué, déjà fermée"
    assert app.filtered(text.replace("\n", end).encode(encoding), "ERROR") == app.filtered(text, "ERROR")


def test_only_the_likeliest_of_many_candidates_are_judged_for_the_best_matches(app, docs, monkeypatch):
    words = sorted(set(re.findall("[a-z]{5,}", prose(0, 100))))
    lines = [f"ERROR {one} request to {other} failed" for one, other in zip(words, words[3:] + words[:3], strict=True)]
    log = write(docs / "app.log", "\n".join([*lines, "ERROR could not connect to postgres: connection refused", ""]))
    judged = []
    log_odds = Entailment.log_odds
    monkeypatch.setattr(Entailment, "log_odds", lambda judge, pairs: judged.extend(pairs) or log_odds(judge, pairs))
    monkeypatch.setattr("hare_cli.alerts.shortlist._LEAST_PLACES", 4)
    monkeypatch.setattr("hare_cli.alerts.judge.CANDIDATE", -100)
    [best] = app.best(log, queries=["the database is unreachable"], limit=1)
    assert "postgres" in best["text"]
    assert 0 < len(judged) <= 8 < len(lines)
