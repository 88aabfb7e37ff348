import io
import json

import pytest
from made_up import letters
from support import DATA, append, assert_same_index, prose, stored, write

from hare_cli.text import blocks
from hare_cli.text.cutter import Cutter
from hare_cli.text.definitions import definitions_in
from hare_cli.text.formats import format_of
from hare_cli.text.passages import PassageStream, Resume


@pytest.fixture
def passages(engine):
    def read(name, text):
        stream = PassageStream(Cutter(engine), Resume())
        data = text.encode()
        found = blocks.read_blocks(io.BytesIO(data), blocks.Decoding(format_of(name)), blocks.Mark(), len(data))
        return [passage for block in found for passage in stream.feed(block)] + stream.open_passages()

    return read


def outline(passages):
    return [(passage.line, " > ".join(passage.place.headings) if passage.place else "") for passage in passages]


def test_markdown(passages):
    text = """\
Before.

# Flat
## [Boiler](b.md) <a name="b"></a> ##
Text.
```sh
# a comment
```
#tag

### Pressure
Text.

Bins
----
A sentence.

A sentence too.
---
End.
"""
    expected = [(1, ""), (3, "Flat > Boiler"), (11, "Flat > Boiler > Pressure"), (14, "Flat > Bins")]
    assert outline(passages("a.md", text)) == expected
    assert outline(passages("a.txt", text)) == [(1, "")]


@pytest.mark.parametrize(
    "front",
    [
        '---\ntitle: "Trip: Skye"\naliases:\n  - Isle\ntags: [travel, "#tent"]\n---\n',
        "---\r\ntitle: Trip: Skye\r\nalias: Isle\r\ntags: travel, tent\r\n---\r\n",
        '+++\ntitle = "Trip: Skye"\naliases = ["Isle"]\ntags = ["travel", "tent"]\n+++\n',
    ],
)
def test_front_matter(passages, front):
    first, second = passages("a.md", front + "\n# Trip: Skye\nText.\n## Food\nText.\n")
    assert outline([first, second]) == [(1, "Trip: Skye"), (second.line, "Trip: Skye > Food")]
    assert second.place.labels == ("Trip: Skye", "Isle", "travel", "tent")
    assert first.place.front_lines == front.count("\n")


def test_a_rule_at_the_top_is_no_front_matter(passages):
    [passage] = passages("a.md", "---\nJust some words\n\nand more\n\n---\n")
    assert passage.place is None


def test_code_is_divided_at_definitions_with_their_comments(passages):
    text = '''\
import os

# Why.
@mark(
    1,
)
class Bucket:
    """
def not_one():
    """

    def take(self): ...
def fill(): ...
def drain(): ...

main()
'''
    assert outline(passages("a.py", text)) == [(1, ""), (3, "Bucket"), (13, "fill"), (16, "")]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("    async def take(self):", "take"),
        ("export default async function take() {", "take"),
        ("export const take = async (n: number) => {", "take"),
        ("func (b *Bucket) Take(n int) bool {", "Take"),
        ("pub(crate) struct Bucket<T> {", "Bucket"),
        ("static int *take(struct bucket *b,", "take"),
        ("    public List<String> take(int n) throws IOException {", "take"),
        ("take() {", "take"),
        ("LIMIT: int = 3", "LIMIT"),
        ("create table if not exists buckets (", "buckets"),
        ("static int\ntake(struct bucket *b,\n     int n)\n{", "take"),
        ("The function take(N) takes some.", None),
        ("    bucket = Bucket()", None),
        ("    if (take(n)) {", None),
        ("    } else if (ready) {", None),
        ("struct bucket *b = 0;", None),
        ("print(take(3))", None),
        ("    return take(n)", None),
    ],
)
def test_definitions(line, name):
    assert [found for found, _ in definitions_in(line)] == [name] * bool(name)


def test_a_long_section_leaves_room_for_its_headings(passages, engine):
    found = passages("a.md", f"# {'Harbour ' * 14}\n" + prose(0, 200))
    assert 240 < max(engine.count_tokens([passage.encoded for passage in found])) <= 254


def test_documents_have_headings(app, docs):
    for kind in ("docx", "odt", "rtf", "epub", "html", "pptx", "odp", "xlsx"):
        write(docs / f"plan.{kind}", (DATA / "documents" / f"plan.{kind}").read_bytes())
    cells = [{"cell_type": "markdown", "source": "# Colour"}, {"cell_type": "code", "source": "# a walrus"}]
    write(docs / "plan.ipynb", json.dumps({"cells": cells}))
    write(docs / "plan.eml", "Subject: Colour\nFrom: a@example.org\n\nA walrus.\n")
    app.index(docs)
    hits = app.keyword("walrus", limit=20)
    assert [hit["headings"][-1] for hit in hits] == ["Colour"] * 10
    assert not any("backlight" in hit["text"] or "style_name" in hit["text"] for hit in hits)


def test_a_heading_holds_no_secret(app, docs, home):
    one = "ghp_" + letters(36)
    two = letters(24)
    write(docs / "a.html", f"<h1>{'x ' * 48}{one}</h1><p>Text.<h2>token={two}</h2><p>More.")
    write(docs / "a.md", f"---\ntitle: {one}\n---\n# token={two}\nText.\n")
    app.index(docs)
    assert not stored(home, one[4:20], two)
    assert one[4:20] not in str(app.snapshot())


def test_an_append_resumes_inside_a_section(app, docs, fresh):
    path = write(docs / "a.md", "".join(f"# Day {n}\n{prose(n, 30)}" for n in range(10)))
    app.index(docs)
    for more in ("A line.\n#", "# Evening\n", prose(0, 3), "\nNight\n", "=====\nA walrus.\n"):
        append(path, more)
        assert app.index()["tokens_encoded"] < 330
    assert app.keyword("walrus")[0]["headings"] == ["Night"]
    assert_same_index(app.snapshot(), fresh(docs))
