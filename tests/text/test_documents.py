"""Each reader gives all that the format's own program shows."""

import json
import shutil

import pytest
from files_of import compound, members_of, pdf, relations, text_of, zipped
from support import DATA, write

from hare_cli.files.skip import Skip

RICH = DATA / "rich"
SPACES = 'xmlns:w="w" xmlns:a="a" xmlns:r="r" xmlns:mc="mc"'


def word(body, **parts):
    return zipped(
        {
            "_rels/.rels": relations(officeDocument="/word/document2.xml"),
            "word/document2.xml": f"<w:document {SPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document2.xml.rels": relations(**{kind: f"{kind}.xml" for kind in parts}),
            **{f"word/{kind}.xml": f"<x {SPACES}>{content}</x>" for kind, content in parts.items()},
        }
    )


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize("kind", ["docx", "odt", "fodt", "rtf", "doc"])
def test_notes_comments_boxes_and_margins_are_read_once_and_part_no_sentence(kind):
    text = text_of(RICH / f"rich.{kind}")
    assert "The tenant pays the rent monthly. Договор аренды, 会议, café." in text
    birds = ["heron", "finch", "plover", "curlew", "bittern", "crane", *["egret"] * (kind != "doc")]
    assert {bird: min(text.count(bird), 1 if bird in ("heron", "finch") else 2) for bird in birds} == dict.fromkeys(
        birds, 1
    )


def test_words_controls_tracked_changes_and_smartart(docs):
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    body = (
        f"<w:sdt><w:sdtContent><w:p>{run('In a control')}</w:p></w:sdtContent></w:sdt>"
        f"<w:p>{run('Pay ')}<w:del>{run('ten')}</w:del><w:ins>{run('twenty')}</w:ins><w:instrText>PAGE</w:instrText>"
        f'<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback><a:relIds r:dm="diagramData"/></w:p>'
    )
    path = write(docs / "a.docx", word(body, diagramData="<a:p><a:r><a:t>President</a:t></a:r></a:p>"))
    assert text_of(path) == "In a control\n\nPay twenty\n\nBoxed\n\nPresident\n"


def test_words_pages(app, docs):
    forced = '<w:r><w:br w:type="page"/></w:r>'
    noted = "<w:r><w:lastRenderedPageBreak/></w:r>"
    paragraphs = [run("heron"), forced, noted + run("egret"), run("a long ") + noted + run("stork"), run("crane")]
    app.index(write(docs / "a.docx", word("".join(f"<w:p>{runs}</w:p>" for runs in paragraphs))))
    assert [app.keyword(bird)[0]["page"] for bird in ("heron", "egret", '"long stork"', "crane")] == [1, 2, 2, 3]


def test_a_slides_smartart_table_and_comments(docs):
    def said(text):
        return f"<a:p><a:r><a:t>{text}</a:t></a:r></a:p>"

    members = {
        "_rels/.rels": relations(officeDocument="p.xml"),
        "p.xml": f'<x {SPACES}><sldIdLst><sldId id="256" r:id="slide"/></sldIdLst></x>',
        "_rels/p.xml.rels": relations(slide="s.xml"),
        "s.xml": f"<x {SPACES}><a:tr><a:tc>{said('Q1')}</a:tc><a:tc>{said('40')}</a:tc></a:tr></x>",
        "_rels/s.xml.rels": relations(diagramData="d.xml", comments="c.xml", notesSlide="n.xml"),
        "n.xml": f"<x {SPACES}><sp>{said('Smile')}</sp></x>",
        "d.xml": f"<x {SPACES}>{said('President')}</x>",
        "c.xml": "<x><cm><text>Check this</text></cm></x>",
    }
    assert text_of(write(docs / "a.pptx", zipped(members))) == "Q1 | 40\nPresident\n\nSmile\n\nCheck this\n"


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("rich.rtf", "a.doc"),
        ("rich.docx", "a.doc"),
        ("rich.doc", "a.docx"),
        ("rich.doc", "a.rtf"),
        ("rich.xlsx", "a.xls"),
    ],
)
def test_a_document_under_anothers_extension(docs, source, name):
    assert text_of(shutil.copy(RICH / source, docs / name)) == text_of(RICH / source)


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("export.xls", "<html><table><tr><td>a<td>b</table>", "a b\n"),
        ("export.xls", "item\tcount\nnails\t4\n", "item, count\nitem: nails | count: 4\n"),
        ("graph.dot", "digraph { a -> b }\n", "digraph { a -> b }\n"),
        ("de.msg", "::msgcat::mcset de Yes Ja\n", "::msgcat::mcset de Yes Ja\n"),
    ],
)
def test_text_under_a_documents_extension(docs, name, text, read):
    assert text_of(write(docs / name, text)) == read


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.doc", compound({"WordDocument": bytes(11) + b"\1" + bytes(20)}), "encrypted"),
        ("a.xlsx", compound({"EncryptedPackage": b"x"}), "encrypted"),
        ("a.doc", (RICH / "rich.doc").read_bytes()[:3000], "damaged"),
        ("a.xls", (RICH / "rich.xls").read_bytes()[:3000], "damaged"),
        ("a.rtf", (RICH / "rich.rtf").read_bytes()[:3000], "damaged"),
        ("a.docx", zipped({"word/styles.xml": "<x/>"}), "damaged"),
    ],
    ids=range(6),
)
def test_true_reasons(docs, name, data, reason):
    with pytest.raises(Skip, match=f"^{reason}"):
        text_of(write(docs / name, data))


def book(top="", **more):
    return zipped(
        {
            f"{top}META-INF/container.xml": '<container><rootfile full-path="o/c.opf"/></container>',
            f"{top}o/c.opf": '<package><item id="1" href="a%20b.xhtml"/><item id="2" href="../z.html"/>'
            '<itemref idref="2"/><itemref idref="1"/></package>',
            f"{top}o/a b.xhtml": "<html><head><title/></head><p>Second&nbsp;page <![CDATA[x < y]]></p></html>",
            f"{top}z.html": "<title>z</title><p>First",
            **more,
        }
    )


@pytest.mark.parametrize("top", ["", "My book/"])
def test_a_book_that_was_zipped_again(docs, top):
    assert text_of(write(docs / "a.epub", book(top))) == "First\nSecond page x < y\n"


def test_only_a_book_whose_pages_are_locked_is_encrypted(docs):
    def locking(name):
        return write(docs / "a.epub", book(**{"META-INF/encryption.xml": f'<x><CipherReference URI="{name}"/></x>'}))

    assert "First" in text_of(locking("font.otf"))
    with pytest.raises(Skip, match="encrypted"):
        text_of(locking("z.html"))


@pytest.mark.parametrize(
    "page",
    [
        "<html><body>first</body></html><p>egret</p>",
        "<div><font>row" * 3000 + "<p>egret",
        '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head><body><p>egret</p></body></html>',
    ],
    ids=["after the end", "unclosed", "closed at once"],
)
def test_a_page_gives_what_a_browser_shows(docs, page):
    assert text_of(write(docs / "a.html", page)).endswith("egret\n")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"Before. {\i0\b0\*\cs7\cf0 Styled}{\*\generator x}\par", "Before. Styled\n"),
        (r"Dr.\~Smith's e\_mail, hy\-phen \{1\} \u-10179?\u-8704?\par", "Dr. Smith's e-mail, hyphen {1} 😀\n"),
        (r"Body{\*\footnote a plover} ends.\par", "Body ends.\n\na plover\n"),
        (r"\ansicpg1251 \'c4\'e0{\pict\bin3 }{}}!\par", "Да!\n"),
    ],
)
def test_rich_text(docs, source, text):
    assert text_of(write(docs / "a.rtf", r"{\rtf1\ansi " + source + "}")).replace("\n ", "\n") == text


def test_notebooks_rich_outputs_and_older_layout(docs):
    shown = [
        {"text/markdown": "**Yes**", "text/plain": "<Markdown object>"},
        {"text/html": "<b>No</b>", "text/plain": "<HTML>"},
    ]
    new = {"cells": [{"source": "show()", "outputs": [{"data": data} for data in shown]}]}
    cells = [{"cell_type": "heading", "level": 2, "source": ["Plan"]}, {"input": ["1+1"], "outputs": [{"text": ["2"]}]}]
    assert text_of(write(docs / "a.ipynb", json.dumps(new))) == "show()\n**Yes**\nNo\n"
    assert text_of(write(docs / "b.ipynb", json.dumps({"worksheets": [{"cells": cells}]}))) == "## Plan\n1+1\n2\n"


def test_a_hyphen_at_a_lines_end(app, docs):
    lines = [
        "We paid a third-",
        "party vendor for the ware-",
        "house and a Miet-",
        "vertrag, a kube-",
        "proxy, a kube-proxy.",
    ]
    app.index(write(docs / "a.pdf", pdf(lines)))
    text = "We paid a third-party vendor for the warehouse and a Miet\u00advertrag, a kube-proxy, a kube-proxy."
    for query in (
        "party",
        "warehouse",
        "mietvertrag",
        "vertrag",
        '"a Mietvertrag"',
        '"a Miet-vertrag"',
        '"third-party"',
    ):
        assert [hit["text"] for hit in app.keyword(query)] == [text]


def test_a_pdfs_form_values_annotations_and_attachments(docs):
    objects = (
        "5 0 obj<</Subtype/Widget/FT/Tx/T(Name)/V(Alice)/Rect[0 0 9 9]>>endobj\n"
        "6 0 obj<</Subtype/Widget/FT/Tx/Ff 8192/T(Code)/V(hidden)/Rect[0 0 9 9]>>endobj\n"
        "7 0 obj<</Subtype/Text/Contents(Ask about this)/Rect[0 0 9 9]>>endobj\n"
        "8 0 obj<</Length 6>>stream\nwalrus\nendstream endobj"
    )
    files = "/Names<</EmbeddedFiles<</Names[(a)<</Type/Filespec/F(a.txt)/UF(a.txt)/EF<</F 8 0 R>>>>]>>>>"
    data = pdf(["A form"], "/Annots[5 0 R 6 0 R 7 0 R]", "/AcroForm<</Fields[5 0 R 6 0 R]>>" + files, objects)
    texts, _ = members_of(write(docs / "a.pdf", data))
    assert texts == {None: "A form\n\nName: Alice\nAsk about this\n", "a.txt": "walrus\n"}


def test_a_numbers_file_is_read_as_a_spreadsheet(app, docs):
    path = write(docs / "a.numbers", (RICH / "party.numbers").read_bytes())
    text = text_of(path)
    assert "Item: Marquee | Supplier: Walrus Canvas | Cost: 840.5 | Due: 2026-03-04\n" in text
    assert "tulip" not in text
    app.index(path)
    [hit] = app.keyword("badger")
    assert (hit["sheet"], list(hit["headings"])) == ("Guests", ["Guests", "List"])


def test_a_text_file_may_be_named_as_numbers_names_its_files(docs):
    assert text_of(write(docs / "phone.numbers", "Ann 555 0100\n")) == "Ann 555 0100\n"
