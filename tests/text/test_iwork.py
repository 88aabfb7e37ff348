"""Pages, Keynote and Numbers give what they show, in each form that they have been saved in."""

import gzip
import zipfile

import pytest
from files_of import members_of, text_of, zipped
from iwork_files import HOLDERS, LETTER, OLD_LETTER, OLD_SHEET, OLD_TALK, TALK, document, iwa, stream_of, table, varint
from support import DATA, write

from hare_cli.files.skip import Skip
from hare_cli.text.formats import BY_NAME, keynote, pages
from hare_cli.text.formats.results import Given
from hare_cli.text.formats.sniff import sniff

GIVEN = Given("", True, None)
PARTY = (DATA / "rich/party.numbers").read_bytes()


def test_pages_has_its_headings_notes_comments_boxes_and_margins_and_no_template():
    parts = [(part.place.headings, part.text.strip()) for part in pages.parts(document(LETTER), GIVEN)]
    assert parts == [
        (("🙂 Roof",), "🙂 Roof\n\nThe slates cost twenty.\n\nFrom Wales."),
        (("🙂 Roof", "Gutters"), "Gutters\n\nThey leak.\n\nAsk the heron.\n\nIn a box\n\nTop of each page"),
    ]


@pytest.mark.parametrize(
    "data",
    [
        document(TALK),
        zipped({"Talk.key/Index.zip": document(TALK)}),
        zipped({"index.apxl": OLD_TALK}),
        zipped({"index.apxl.gz": gzip.compress(OLD_TALK.encode())}),
    ],
    ids=["today", "zipped bundle", "old", "old and compressed"],
)
def test_keynote_has_its_slides_in_order_with_their_notes_and_no_master(data):
    [part] = (part for part in keynote.parts(data, GIVEN) if part.text)
    assert part.text == "Walrus sales\nUp by half\nRemember the badger."
    assert (part.place.page, part.place.headings) == (2, ("Walrus sales",))


def test_old_pages_and_numbers(docs):
    [part] = pages.parts(zipped({"index.xml": OLD_LETTER}), GIVEN)
    assert part.place.headings == ("Roof",)
    assert part.text.startswith("Roof\n\nThe slates leak.\n\nAsk the heron.\n\nSite | Password\nbank | ")
    assert part.text.endswith("\n\nFoot")
    assert "otter" not in part.text
    rows = text_of(write(docs / "a.numbers", zipped({"index.xml": OLD_SHEET}))).splitlines()
    assert rows[1:] == ["Item: Slates | Due: 2009-10-01 | Cost: 97.4", "Item: Nails | Cost: 3"]


def text_of_table(objects, program="pages"):
    parts = BY_NAME[program].module.parts(document(HOLDERS[program] | objects), GIVEN)
    return "".join(part.text for part in parts)


@pytest.mark.parametrize("program", HOLDERS)
@pytest.mark.parametrize("version", range(6))
def test_each_layout_of_a_cell_is_read(program, version):
    objects = table([["Item", "Cost"], ["Slates", 22.0]], version, {1: 257, 2: 2, 3: "USD"})
    expected = "Item: Slates | Cost: $22.00" if program == "numbers" else "Slates | $22.00"
    assert text_of_table(objects, program).splitlines()[-1] == expected


@pytest.mark.parametrize(
    ("format", "value", "text"),
    [
        ({1: 257, 2: 2, 3: "GBP", 5: 1}, 1264.9, "£1,264.90"),
        ({1: 257, 2: 0, 3: "CHF", 6: 1}, -7.25, "(CHF 7) (-7.25)"),
        ({1: 256, 2: 2}, 3.14159, "3.14 (3.14159)"),
        ({1: 256, 2: 253, 5: 1}, 1234.5, "1,234.5"),
        ({1: 258, 2: 253}, 0.0435, "4.35% (0.0435)"),
        ({1: 259, 2: 1}, 3400000.0, "3.4E+06 (3400000)"),
        ({1: 262}, 0.5, "0.5"),
    ],
)
def test_a_number_is_as_it_is_shown(format, value, text):
    assert text_of_table(table([[value]], format=format)) == text


def test_empty_cells_keep_their_columns():
    rows = [["Item", None, "Count", "Cost"], [None, None, "2", None], ["Total", None, None, "9"]]
    assert text_of_table(table(rows)) == "Item | Count | Cost\n| 2\nTotal | | 9"
    assert text_of_table(table([["Password", None, "otter"], ["a", "b", "c"]])).startswith("Password | otter")


@pytest.mark.parametrize("program", HOLDERS)
@pytest.mark.parametrize("lost", [{52: table([["a"]], 6)[52]}, {52: (6002, {})}, {53: (0, {})}])
def test_a_table_that_cannot_be_read_is_not_called_blank(program, lost):
    with pytest.raises(Skip, match="damaged: its tables"):
        text_of_table(table([["a"]]) | lost, program)


def test_a_table_that_is_read_in_part_is_counted(docs):
    objects = HOLDERS["pages"] | table([["Slates"]])
    objects[52][1][5] += table([["In a later layout"]], 6)[52][1][5]
    texts, reasons = members_of(write(docs / "a.pages", document(objects)))
    assert (list(texts.values()), reasons) == (["Slates\n"], {"table 1": "damaged"})


@pytest.mark.parametrize(("name", "reason"), [("a.pages", "damaged"), ("A.NUMBERS", "damaged"), ("a.key", "binary")])
def test_other_bytes_under_these_names_have_a_true_reason(docs, name, reason):
    assert members_of(write(docs / "a.zip", zipped({name: bytes(range(256))})))[1] == {name: reason}


def test_a_bundle_is_one_document_that_is_listed_opened_and_saved_as_one(app, docs, tmp_path):
    bundle = {"Index.zip": document(TALK), "Metadata/Properties.plist": "junk", "preview.jpg": "junk"}
    for name, content in bundle.items():
        write(docs / "Sales.key" / name, content)
    write(docs / "Roof.pages/index.xml.gz", gzip.compress(OLD_LETTER.encode()))
    write(docs / "Roof.pages/Contents/PkgInfo", "junk")
    write(docs / "Loose.pages/Index/Document.iwa", iwa(stream_of({1: (2001, {3: "An egret"})})))
    write(docs / "Loose.pages/Index/ViewState.iwa", "junk")
    write(docs / "Loose.pages/Index/Tables/DataList-2.iwa", iwa(stream_of({1: (6005, {1: 2})})))
    write(docs / "site.pages/about.txt", "A plain folder")
    app.index(docs)
    assert not app.keyword("junk")
    assert not app.keyword("DataList")
    assert [len(app.keyword(word)) for word in ("heron", "egret", "plain")] == [1, 1, 1]
    api = app.api()
    [hit] = api.search("badger type:slides", mode="keyword").hits
    assert hit.location.page == 2
    assert [item.name for item in api.items(query="type:key").items] == ["Sales.key"]
    assert api.openable(hit) == docs / "Sales.key"
    saved = api.save(hit, tmp_path / "out")
    assert saved.name == "Sales.key"
    assert sorted(zipfile.ZipFile(saved).namelist()) == [f"Sales.key/{name}" for name in bundle]


def test_a_bundle_in_an_archive(docs):
    texts, reasons = members_of(write(docs / "a.zip", zipped({"a.key/Index.zip": document(TALK), "a.key/x.txt": "x"})))
    assert list(texts) == ["a.key/Index.zip"]
    assert list(reasons) == ["a.key/x.txt"]


def test_a_talk_whose_title_looks_random_is_no_key(docs):
    talk = {**TALK, 8: (2001, {3: "Q3Roadmap2026xYz"}), 10: (2001, {}), 14: (2001, {})}
    assert text_of(write(docs / "a.key", document(talk))) == "Q3Roadmap2026xYz\n"


@pytest.mark.parametrize("name", ["server.key", "a.pages", "a.numbers", "site.pages/index.xml"])
def test_other_files_with_these_names_stay_text(name):
    assert sniff(name, b"-----BEGIN PRIVATE KEY-----\n").name == sniff(name, b"<rss/>").name == "plain"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (PARTY[:9000], "damaged: it is cut short"),
        (zipped({"Index/Document.iwa": iwa(stream_of(TALK))[:-5]}), "damaged: it is cut short"),
        (zipped({"Index/Document.iwa": b"\0\3\0\0\x09\xff\xff"}), "damaged: a part of it can't be decompressed"),
        (zipped({"index.xml": OLD_LETTER[:-40]}), "damaged: it is cut short"),
        (zipped({"notes.txt": "x"}), "damaged: it has no main part"),
        (zipped({".iwph": "a hint", "Index/Document.iwa": "x"}), "encrypted"),
        (zipped({"Index/Document.iwa": b"\x80" * 52}), "encrypted"),
        (zipped({"index.xml": "x"}).replace(b"\0\0\x08\0", b"\0\0\x6c\x63"), "encrypted"),
        (zipped({"Index/Document.iwa": b"\0\5\0\0" + varint(2**31)}), "too large"),
    ],
    ids=["zip", "block", "snappy", "xml", "other zip", "locked", "locked bundle", "locked and old", "bomb"],
)
def test_a_document_that_cannot_be_read_says_why(data, reason):
    with pytest.raises(Skip, match=reason):
        list(pages.parts(data, GIVEN))
