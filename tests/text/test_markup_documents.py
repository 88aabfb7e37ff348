"""Safari's archives and Office's XML are read as documents, and not as their markup."""

import base64
import plistlib

import pytest
from files_of import members_of, pdf, relations, text_of
from support import write

from hare_cli.files.skip import Skip
from hare_cli.text.formats import webarchive
from hare_cli.text.formats.results import Given
from hare_cli.text.formats.sniff import sniff

WORD = """<?xml version="1.0" encoding="UTF-8"?>
<?mso-application progid="Word.Document"?>
<w:wordDocument xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml" xmlns:aml="aml" xmlns:o="o">
<o:DocumentProperties><o:Author>Junk</o:Author></o:DocumentProperties>
<w:styles><w:style w:styleId="H"><w:name w:val="heading 1"/></w:style></w:styles>
<w:body><w:p><w:pPr><w:pStyle w:val="H"/></w:pPr><w:r><w:t>Café</w:t></w:r></w:p>
<w:p><w:r><w:t>Pay </w:t><w:footnote><w:p><w:r><w:t>By cheque</w:t></w:r></w:p></w:footnote></w:r>
<aml:annotation w:type="Word.Deletion"><w:r><w:delText>ten</w:delText></w:r></aml:annotation>
<aml:annotation w:type="Word.Comment"><w:p><w:r><w:t>Too much</w:t></w:r></w:p></aml:annotation>
<aml:annotation w:type="Word.Insertion"><w:r><w:t>twenty</w:t></w:r></aml:annotation></w:p>
<w:sectPr><w:ftr><w:p><w:r><w:t>Foot</w:t></w:r></w:p></w:ftr></w:sectPr></w:body></w:wordDocument>"""
EXCEL = """<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Styles><Style ss:ID="p"><NumberFormat ss:Format="Percent"/></Style></Styles><Worksheet ss:Name="Loans"><Table>
<Row><Cell><Data>Bank</Data></Cell><Cell><Data>Due</Data></Cell><Cell><Data>Rate</Data></Cell></Row>
<Row><Cell><Data>Heron</Data><Comment><Data>Ask again</Data></Comment></Cell>
<Cell ss:Index="3" ss:StyleID="p"><Data ss:Type="Number">0.0435</Data></Cell></Row>
<Row><Cell><Data>Egret</Data></Cell><Cell><Data ss:Type="DateTime">2026-03-04T00:00:00.000</Data></Cell>
<Cell><Data ss:Type="Number">2</Data></Cell></Row></Table></Worksheet></Workbook>"""


def page(data, kind="text/html", frames=(), **more):
    resource = {"WebResourceData": data, "WebResourceMIMEType": kind, **more}
    return {"WebMainResource": resource, "WebSubframeArchives": list(frames)}


def test_a_webarchive_has_its_frames_in_their_declared_encodings(docs):
    frame = page("<title>Frame</title><p>Да".encode("koi8-r"), WebResourceTextEncodingName="KOI8-R")
    bill = page(pdf(["A bill"]).encode(), "application/pdf")
    archive = page(b"<title>Birds</title><script>x</script><p>A <b>heron</b>", frames=[frame, bill])
    archive["WebSubresources"] = [{"WebResourceData": b"body {}", "WebResourceMIMEType": "text/css"}]
    frame["WebSubframeArchives"].append(archive)
    texts, _ = members_of(write(docs / "a.webarchive", plistlib.dumps(archive, fmt=plistlib.FMT_BINARY)))
    assert texts == {None: "Birds\n\nA heron\nДа\n", "frame 2.pdf": "A bill\n"}


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (plistlib.dumps(page(b"x" * 99), fmt=plistlib.FMT_BINARY)[:-40], "cut short"),
        (plistlib.dumps(["x"]), "no main part"),
        (b"\1\2\3", "not what its name says"),
    ],
)
def test_a_damaged_webarchive_says_why(data, reason):
    with pytest.raises(Skip, match=reason):
        list(webarchive.parts(data, Given("webarchive", True, None)))


@pytest.mark.parametrize(("name", "encoding"), [("a.xml", "utf-8"), ("A.DOC", "utf-16"), ("a.xml", "cp1252")])
def test_word_2003(docs, name, encoding):
    text = text_of(write(docs / name, WORD.replace("\n", "\r\n").encode(encoding)))
    assert text == "Café\n\nPay twenty\n\nBy cheque\n\nToo much\nFoot\n"


@pytest.mark.parametrize("name", ["a.xml", "a.xls"])
def test_excel_2003(docs, name):
    assert text_of(write(docs / name, EXCEL)).splitlines()[1:] == [
        "Bank: Heron | Rate: 4.35% (0.0435)",
        "Bank: Egret | Due: 2026-03-04 | Rate: 2",
        "Ask again",
    ]


def test_a_flat_package(docs):
    parts = {
        "_rels/.rels": f"<xmlData>{relations(officeDocument='d.xml')}</xmlData>",
        "_rels/d.xml.rels": f"<xmlData>{relations(package='a.txt')}</xmlData>",
        "d.xml": "<xmlData><document><p><t>A heron</t></p></document></xmlData>",
        "a.txt": f"<binaryData>{base64.b64encode(b'An egret').decode()}</binaryData>",
    }
    listed = "".join(f'<part name="/{name}">{content}</part>' for name, content in parts.items())
    flat = f'<package xmlns="http://schemas.microsoft.com/office/2006/xmlPackage">{listed}</package>'
    assert members_of(write(docs / "a.xml", flat))[0] == {None: "A heron\n", "a.txt": "An egret\n"}


def test_other_xml_stays_text():
    template = b"<xsl:stylesheet>" + WORD.partition('Document"?>')[2].encode()
    for head in (b"<package><name>a</name></package>", b"<Workbook/>", template):
        assert sniff("a.xml", head).name == "plain"


def test_office_xml_that_is_cut_short_says_so_and_no_entity_is_expanded(docs):
    with pytest.raises(Skip, match="cut short"):
        text_of(write(docs / "a.xml", WORD[:-60]))
    declared = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{write(docs / "b.txt", "otter")}">]><w:wordDocument'
    with pytest.raises(Skip, match="damaged"):
        text_of(write(docs / "a.xml", WORD.replace("<w:wordDocument", declared).replace("Foot", "Foot&x;")))
