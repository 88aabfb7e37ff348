import json
import re
from importlib.resources import files
from typing import get_args

import pytest

from hare_cli.alerts.acts import (
    HYPOTHESES,
    RANKING_POINTS,
    Act,
    acts_asked,
    is_filler,
    judged_log_odds,
    log_odds,
    pairs_for,
)
from hare_cli.alerts.cues import cues_of, tidied
from hare_cli.alerts.phrases import GRAMMAR, KINDS

ACTS = get_args(Act)
TASKS = ["I'll email the caterer.", "Ana, can you check the guest list?", "Bo will prepare the seating plan."] * 4


@pytest.mark.parametrize(
    ("query", "acts", "topic"),
    [
        ("action item", "action", ""),
        ("Action Items", "action", ""),
        ("todo", "action", ""),
        ("to-do list", "action", ""),
        ("follow-ups", "action", ""),
        ("who has to do what", "action", ""),
        ("someone is given a task or agrees to do something after the meeting", "action", ""),
        ("action items for Tom", "action", "Tom"),
        ("the group makes a decision", "decision", ""),
        ("we agreed on something", "decision", ""),
        ("What was decided?", "decision", ""),
        ("a decision about the battery", "decision", "the battery"),
        ("an unresolved problem or open question", "problem", ""),
        ("risks or blockers", "problem", ""),
        ("budget problems", "problem", "budget"),
        ("a problem with the bill of materials", "problem", "the bill of materials"),
        ("a due date", "deadline", ""),
        ("when is the report due", "deadline", "the report"),
        ("open questions", "question", ""),
        ("decisions, deadlines and action items", "decision deadline action", ""),
    ],
)
def test_a_query_names_acts_and_a_topic(query, acts, topic):
    assert acts_asked(query) == (tuple(acts.split()), topic)


@pytest.mark.parametrize(
    "query",
    [
        "the budget",
        "an action movie",
        "decision trees",
        "the task force",
        "class action",
        "late due to rain",
        "决定",
        "",
    ],
)
def test_a_query_that_names_no_act_is_all_topic(query):
    assert acts_asked(query) == ((), query)


@pytest.mark.parametrize(
    ("act", "sentence"),
    [
        ("action", "I'll email the caterer about the menu."),
        ("action", "Ana, can you check the guest list?"),
        ("action", "Um so Bo, you're you're gonna be working on uh the seating plan."),
        ("decision", "OK, we'll go with that."),
        ("decision", "We've decided to hold it indoors."),
        ("problem", "The oven is broken and we can't get a new one."),
        ("problem", "I'm worried that the marquee won't fit."),
        ("deadline", "The florist needs to know by Tuesday."),
        ("deadline", "Can you pay them before next month?"),
        ("deadline", "It has to be ready by the 9th of April."),
        ("question", "How many of them are vegetarian?"),
    ],
)
def test_a_plain_case_is_printed_however_it_was_written_down(act, sentence):
    unpunctuated = re.sub(r"[.,?]", "", sentence.lower())
    spaced = re.sub(r"(?=[.,?]|'ll|'ve|n't)", " ", sentence).replace("wo n't", "won't")
    for text in (sentence, unpunctuated, spaced, sentence.replace("'", "’")):
        assert log_odds(act, text, []) > 0, text


@pytest.mark.parametrize(
    ("act", "sentence"),
    [
        ("action", "They were showing an old action movie."),
        ("action", "I emailed the caterer last week."),
        ("decision", "We haven't decided yet."),
        ("problem", "No problem."),
        ("problem", "That won't be a problem."),
        ("deadline", "We stopped by the shop on Tuesday."),
        ("question", "What a day."),
    ],
)
def test_a_lookalike_is_not_printed(act, sentence):
    assert log_odds(act, sentence, []) < 0


def test_earlier_tasks_make_a_task_likelier_but_do_not_make_one():
    assert log_odds("action", "And Cy the music.", TASKS) > log_odds("action", "And Cy the music.", [])
    assert log_odds("action", "The garden is lovely in summer.", TASKS) < 0


def test_only_a_likely_task_or_decision_is_put_to_the_judge():
    pairs = pairs_for("action", "Um I 'll email the the caterer .", [])
    assert pairs == [("I'll email the caterer.", hypothesis) for hypothesis in HYPOTHESES["action"]]
    assert pairs_for("action", "The garden is lovely in summer.", []) == []
    assert pairs_for("decision", "Yeah, okay.", []) == []
    assert pairs_for("problem", "The oven is broken and we can't get a new one.", []) == []


@pytest.mark.parametrize(
    ("act", "sentence"), [("action", "Ana, can you check the guest list?"), ("decision", "OK, we'll go with that.")]
)
def test_the_judge_can_confirm_or_overrule_the_cues(act, sentence):
    count = len(pairs_for(act, sentence, []))
    assert judged_log_odds(act, sentence, [], [2.0] * count) > log_odds(act, sentence, []) > 0
    assert judged_log_odds(act, sentence, [], [-9.0] * count) < 0


@pytest.mark.parametrize("act", ACTS)
def test_with_no_answer_from_the_judge_the_cues_decide(act):
    assert judged_log_odds(act, TASKS[0], TASKS, []) == log_odds(act, TASKS[0], TASKS)


def test_every_act_has_points_for_a_ranked_list():
    assert RANKING_POINTS.keys() == set(ACTS)


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("Uh we do n't {disfmarker} we need need a van .", "we don't we need a van."),
        ("[laughs] Um, I’ll ring Bo.", "I'll ring Bo."),
    ],
)
def test_the_judge_reads_a_sentence_without_its_hesitations(spoken, written):
    assert tidied(spoken) == written


def test_only_the_last_ten_sentences_count():
    assert log_odds("action", "And Cy the music.", TASKS + ["Mm."] * 10) == log_odds("action", "And Cy the music.", [])


@pytest.mark.parametrize(
    "sentence",
    ["Mm .", "Yeah, okay, right.", "Um and um", "[inaudible]", "Mm-hmm.", "uh-huh", "(laughs) Oh, I see.", "...", ""],
)
def test_filler_is_no_act(sentence):
    assert is_filler(sentence)
    assert all(log_odds(act, sentence, TASKS) < 0 for act in ACTS)


@pytest.mark.parametrize("sentence", ["Um, the budget.", "Agreed.", "I will.", "Friday", "42", "好的，周五", "[ERROR]"])
def test_one_word_of_substance_is_not_filler(sentence):
    assert not is_filler(sentence)


def test_the_subject_of_a_sentence_counts_for_nothing():
    assert cues_of("We'll go with the rubber buttons.") == cues_of("We'll go with the lemon tart.")


def test_every_weight_is_for_a_cue_that_still_exists():
    symbols = {*GRAMMAR.split(), *KINDS, "^", "$", "_ED", "_ING"}
    for cue in json.loads((files("hare_cli.alerts") / "acts.json").read_text()):
        assert cue.startswith(("~", "#")) or symbols.issuperset(cue.split())
