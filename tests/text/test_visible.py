import pytest

from hare_cli.text.visible import visible_text


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("- See [the **plan**](https://example.com/a_b) or https://example.com/c.", "See the plan or"),
        ('<img src="a.png"\n alt="b"> if a < b and c > d', "if a < b and c > d"),
        ("* Trip\n:PROPERTIES:\n:ID: 12ab\n:END:\n#+title: Rome", "Trip Rome"),
        ("[[id:0f8fad5b-d9cb-469f-a165-70867728950e][Rome]] and [[Paris]]", "Rome and Paris"),
        ("| Tea | -3 |\n|---|---|\nmax_size in C#", "Tea -3 max_size in C#"),
    ],
)
def test_markup_becomes_spaces_and_nothing_moves(text, seen):
    visible = visible_text(text)
    assert visible.split() == seen.split()
    assert all(now in (before, " ") for before, now in zip(text, visible, strict=True))
    assert visible.count("\n") == text.count("\n")


def test_keys_go_only_from_front_matter():
    front_matter = "---\ntitle: Rome\n---\n"
    assert visible_text(front_matter + "Note: it rained", len(front_matter)).split() == [
        "Rome",
        "Note:",
        "it",
        "rained",
    ]
