import pytest
from support import names, same_vectors, write

from hare_cli.text.passages import Passage
from hare_cli.text.visible import visible_text


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("- See [the **plan**](https://example.com/a_b) or https://example.com/c.", "See the plan or"),
        ('<img src="a.png"\n alt="b"> if a < b and c > d', "if a < b and c > d"),
        ("* Trip\n:PROPERTIES:\n:ID: 12ab\n:END:\n#+title: Rome", "Trip Rome"),
        ("[[id:0f8fad5b-d9cb-469f-a165-70867728950e][Rome]] and [[Paris]]", "Rome and Paris"),
        ('{% include a.html %} List<String> &nbsp;{{< figure src="a" >}}', "List<String>"),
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


def test_a_passage_is_encoded_without_its_markup_and_still_found_by_it(app, docs):
    words = "The tent pole snapped in the wind."
    write(docs / "plain.txt", words)
    write(docs / "marked.txt", f"- [{words}](https://example.com/zebra/crossing) <img src='a.png'>\n:ID: 12ab\n")
    write(docs / "links.txt", "https://example.com/gardening/tulips\n")
    app.index(docs)
    links, marked, plain = app.snapshot()
    assert same_vectors(marked[2], plain[2])
    assert links[1].encoded == links[1].text
    assert names(app.keyword("zebra")) == ["marked.txt"]


def test_the_tokens_of_a_passage_without_its_markup_are_never_overcounted(shipped):
    text = "See [the plan](https://example.com/a/very/long/address/12345) and **then** <b>decide</b>."
    passage = Passage(text, 1, shipped.count_tokens([text])[0], None)
    assert 6 <= passage.fewest_tokens_in(passage.encoded) <= shipped.count_tokens([passage.encoded])[0]
