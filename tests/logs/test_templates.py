import pytest

from hare_cli.logs.records import Fields
from hare_cli.logs.templates import Templates, are_one_event

WORDING = "the morning transfer had status {} on the far side"
NAMES = ["ana", "bob", "cyd", "dov", "eli", "fay", "gus", "hal", "ivy", "jon"]


@pytest.mark.parametrize(
    ("word", "is_a_value"), [("kim", True), ("zoe", False), ("queued", False), ("ok", False), ("503", False)]
)
def test_a_search_and_a_stream_agree_on_what_is_a_value(word, is_a_value):
    asked_terms = frozenset({"zoe"})
    wording = WORDING.format(word)
    others = [WORDING.format(name) for name in NAMES]
    assert are_one_event(wording.split(), others[0].split(), asked_terms) == is_a_value

    templates = Templates(asked_terms)
    learnt = [templates.of(Fields(other), []) for other in others][-1]
    assert (templates.of(Fields(wording), []) == learnt) == is_a_value
