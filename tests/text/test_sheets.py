import struct
import zipfile
from xml.sax.saxutils import escape, quoteattr

import pytest
from files_of import relations, text_of, zipped
from support import DATA, stored, write

from hare_cli.files.skip import Skip
from hare_cli.system import limits
from hare_cli.text.formats import sheets
from hare_cli.text.formats.results import Given, Part
from hare_cli.text.formats.workbooks.codes import CellFormat


def xlsx_of(cells, codes=(), strings="", options=""):
    """A workbook of one sheet, from the XML of its rows. Style 1 has the first of the codes."""
    defined = "".join(f'<numFmt numFmtId="{164 + n}" formatCode={quoteattr(code)}/>' for n, code in enumerate(codes))
    styles = "".join(f'<xf numFmtId="{164 + n}"/>' for n in range(len(codes)))
    return zipped(
        {
            "_rels/.rels": relations(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="r">{options}<sheets><sheet name="Sheet1" r:id="worksheet"/>'
            "</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": relations(
                worksheet="sheet.xml", styles="styles.xml", sharedStrings="sharedStrings.xml"
            ),
            "xl/styles.xml": f"<styleSheet><numFmts>{defined}</numFmts><cellXfs><xf/>{styles}</cellXfs></styleSheet>",
            "xl/sharedStrings.xml": f"<sst>{strings}</sst>",
            "xl/sheet.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
        }
    )


def xlsx(*rows):
    """A cell is a text, a number, a number with its format code, or None."""
    codes = []

    def written(cell):
        if isinstance(cell, tuple):
            codes.append(cell[1])
            return f'<c s="{len(codes)}"><v>{cell[0]}</v></c>'
        if isinstance(cell, str):
            return f'<c t="inlineStr"><is><t>{escape(cell)}</t></is></c>'
        return "<c/>" if cell is None else f"<c><v>{cell}</v></c>"

    return xlsx_of("".join(f"<row>{''.join(map(written, row))}</row>" for row in rows), codes)


def drawn(picture):
    """A workbook from lines that a slash parts, of cells that a comma parts."""
    rows = (line.strip().split(",") for line in picture.split("/"))
    return xlsx(*([int(cell) if cell.isdigit() else cell or None for cell in row] for row in rows))


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = f'<table:table table:name="Sheet1">{rows}</table:table>'
    return zipped({"content.xml": f"<office:document-content {spaces}>{table}</office:document-content>"})


def tables_of(data, masked=True):
    parts = sheets.parts(data, Given("xlsx", masked, lambda *_: ""))
    return [(part.place.headings, part.text) for part in parts if isinstance(part, Part) and part.text]


def text_in(data):
    return "\n".join(text for _, text in tables_of(data))


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("0.00%", 0.0435, "4.35% (0.0435)"),
        ("0%", 0.025, "3% (0.025)"),
        ("0.00", 1.005, "1.01 (1.005)"),
        ("0.0", -0.01, "0.0 (-0.01)"),
        ("#,##0.00", 1264.9166666667, "1,264.92 (1264.9166666667)"),
        ("#,##0.00", 1250.5, "1,250.50"),
        ("#,##0", 1234567, "1,234,567"),
        ('#,##0.0,," m"', 12_345_678, "12.3 m (12345678)"),
        ("[$€-407]#,##0.00", -12.34, "-€12.34"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', -1200, "$ (1,200.00) (-1200)"),
        ("0.000;(0.000)", -0.565, "(0.565) (-0.565)"),
        ("0;[Red]0", -12, "12 (-12)"),
        ("0;0-", -12, "12- (-12)"),
        ('#,##0;[Red]-#,##0;"nil"', 0, "nil (0)"),
        ("00000", 731, "00731 (731)"),
        ('"INV-"0000', 42, "INV-0042 (42)"),
        ("00000-0000", 21390001, "02139-0001 (21390001)"),
        ("[<=9999999]###-####;(###) ###-####", 5550142, "555-0142 (5550142)"),
        ("[<=9999999]###-####;(###) ###-####", 6175550142, "(617) 555-0142 (6175550142)"),
        ('0#" "##" "##" "##" "##', 199001234, "01 99 00 12 34 (199001234)"),
        ("0", 123456789012345678, "123456789012346000 (1.23456789012346e+17)"),
        ("# ?/?", 2.5, "2 1/2 (2.5)"),
        ("# ??/16", 0.25, "4/16 (0.25)"),
        ("?/?", 1.5, "3/2 (1.5)"),
        ("0.00E+00", 198356388, "1.98E+08 (198356388)"),
        ("0.0E+00", 9.99, "1.0E+01 (9.99)"),
        ("##0.0E+0", 0.0123, "12.3E-3 (0.0123)"),
        ('General" kg"', 12.5, "12.5 kg"),
        (";;;", 7, "7"),
        ("yyyy-mm-dd", 45720, "2025-03-04"),
        ("dddd, d mmmm yyyy", 45720, "Tuesday, 4 March 2025 (2025-03-04)"),
        ("[$-409]mmm\\-yy;@", 45720, "Mar-25 (2025-03-04)"),
        ('yyyy"年"m"月"d"日"', 45720, "2025年3月4日 (2025-03-04)"),
        ("dd/mm/yy hh:mm", 45720.75, "04/03/25 18:00 (2025-03-04 18:00:00)"),
        ("h:mm AM/PM", 0.6, "2:24 PM (14:24:00)"),
        ("h:mm", 0.375, "9:00"),
        ("[h]:mm", 1.5 + 1 / 48, "36:30"),
        ("mm:ss.0", 83.4 / 86400, "01:23.4 (00:01:23)"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
    ],
)
def test_a_number_is_written_as_it_is_shown_and_as_it_is_stored(code, value, text):
    assert text_in(xlsx([(value, code)])) == text


def test_a_cell_is_found_both_ways(app, docs):
    cells = [(0.0435, "0.00%"), (731, "00000"), (1250.5, "#,##0.00"), (98000, '"$"#,##0.00'), (2.5, "0.00")]
    app.index(write(docs / "loans.xlsx", xlsx(["Lender", *"ABCDE"], ["Northgate", *cells])))
    for query in ("4.35%", "0.0435", "00731", "731", "1,250.50", "1250.5", "$98,000.00", "98000", "2.50", "2.5"):
        assert app.keyword(query), query


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_formats_as_libreoffice_writes_them(kind):
    assert text_in((DATA / "rich" / f"formats.{kind}").read_bytes()).splitlines()[1] == (
        "Lender: Northgate | Rate: 4.35% (0.0435) | Monthly: $1,264.92 (1264.9167) | Branch: 00731 (731)"
        " | Due: 4 Mar 2025 (2025-03-04) | Hours: 36:30"
    )


def test_an_xlsb_has_its_formats_and_notes():
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    styles = [record(47, struct.pack("<HH12x", 0, number)) for number in (0, 10, 164)]
    cells = [
        record(0, struct.pack("<I", 1_000_000)),
        record(7, struct.pack("<III", 0, 0, 0)),
        record(5, struct.pack("<IId", 1, 1, 0.0435)),
        record(2, struct.pack("<III", 16_000, 2, 731 << 2 | 2)),
    ]
    members = {
        "_rels/.rels": relations(officeDocument="workbook.bin"),
        "workbook.bin": record(156, bytes(8) + string("worksheet") + string("Sheet1")),
        "_rels/workbook.bin.rels": relations(worksheet="sheet.bin", styles="styles.bin", sharedStrings="strings.bin"),
        "styles.bin": record(44, b"\xa4\0" + string("00000")) + styles[1] + record(617) + b"".join(styles),
        "strings.bin": record(19, b"\0" + string("Northgate")),
        "sheet.bin": b"".join(cells),
        "_rels/sheet.bin.rels": relations(comments="comments.bin"),
        "comments.bin": record(637, b"\0" + string("Ask Ann")),
    }
    assert text_in(zipped(members)) == "Northgate, 4.35% (0.0435), 00731 (731)\nAsk Ann"


def test_strings_truths_errors_and_the_calendar_of_1904():
    strings = "<si><r><t>Tok</t></r><r><t>yo_x000D_</t></r><rPh><t>toukyou</t></rPh></si>"
    cells = '<c t="s" s="2"><v>0</v></c><c t="b"><f>1=1</f><v>1</v></c><c t="e"><v>#REF!</v></c><c s="1"><v>1</v></c>'
    data = xlsx_of(f"<row>{cells}</row>", ["yyyy-mm-dd", '"to "@'], strings, '<workbookPr date1904="1"/>')
    assert text_in(data) == "to Tokyo, TRUE, #REF!, 1904-01-02"


@pytest.mark.parametrize("code", ["0/", '"', "[", "E+", "0E+", "?/0", "\\", "." * 99, "%" * 200 + "0", "0" * 9999])
def test_any_code_gives_some_text(code):
    for value in (0, -1.5, 1e308, 1e-308, float("nan"), float("inf")):
        assert CellFormat(code).number(value)


def test_a_stray_cell_in_the_far_corner_costs_nothing():
    rows = '<row><c t="str"><v>narwhal</v></c></row><row r="1048576"><c r="XFD1048576"><v>7</v></c></row>'
    assert text_in(xlsx_of(rows)) == "narwhal\n | 7"
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    gap = '<table:table-row table:number-rows-repeated="1048574"><table:table-cell/></table:table-row>'
    far = f'<table:table-cell table:number-columns-repeated="16383"/>{cell.format(7)}'
    rows = f"<table:table-row>{cell.format('narwhal')}</table:table-row>{gap}<table:table-row>{far}</table:table-row>"
    assert text_in(ods(rows)) == "narwhal\n | 7"


def test_cells_that_repeat_a_long_text_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PACKAGE_BYTES", 10**6)
    rows = '<row><c t="s"><v>0</v></c></row>' * 200
    with pytest.raises(Skip) as refusal:
        tables_of(xlsx_of(rows, strings=f"<si><t>{'word ' * 2000}</t></si>"))
    assert refusal.value.reason == "too large"


def test_a_sheet_that_is_cut_short_is_damaged(app, docs):
    summary = app.index(write(docs / "a.xlsx", xlsx_of("<row><c><v>1</v><!--")))
    assert summary["skipped"] == {"damaged": 1}


def damaged(part):
    """A real workbook in which one part is cut short."""
    with zipfile.ZipFile(DATA / "rich" / "rich.xlsx") as book:
        members = {name: book.read(name) for name in book.namelist()}
    return zipped({**members, part: members[part][: members[part].index(b"</row>") + 3]})


def test_a_garbled_sheet_has_a_plain_reason():
    with pytest.raises(Skip, match="one of its sheets is cut short or garbled"):
        tables_of(damaged("xl/worksheets/sheet1.xml"))


@pytest.mark.parametrize(("kind", "add_in"), [("xlsx", "xlam"), ("xls", "XLA")])
def test_an_add_in_is_a_workbook(docs, kind, add_in):
    assert "Item: Walnut veneer" in text_of(write(docs / f"a.{add_in}", (DATA / "rich" / f"rich.{kind}").read_bytes()))


@pytest.mark.parametrize(
    ("picture", "title", "last"),
    [
        ("Stock / Item,Count / nails,4 / / Staff / Person,Hours / Ann,30", "Staff", "Person: Ann | Hours: 30"),
        ("Stock / Item,Count / nails,4 / / Person,Hours / Ann,30", None, "Person: Ann | Hours: 30"),
        ("Stock / Item,Count / nails,4 / Staff / Person,Hours / Ann,30", "Staff", "Person: Ann | Hours: 30"),
        ("Item,Count / nails,4 / * counted in May / / Person,Hours / Ann,30", None, "Person: Ann | Hours: 30"),
        ("Item,Count / nails,4 / / Guest,Meal / Ann,fish / Bo,soup", None, "Guest: Bo | Meal: soup"),
        ("Tools / Tool,Shelf / saw,top / / Party / Guest,Meal / Ann,fish / Bo,soup", "Party", "Guest: Bo | Meal: soup"),
        (
            "Item,Count / nails,4 / / In,Out,In,Out,In,Out / 1,2,3,4,5,6",
            None,
            "In: 1 | Out: 2 | In: 3 | Out: 4 | In: 5 | Out: 6",
        ),
        ("Tool,Shelf / saw,top / / Name,Role / Ann,cook", None, "Name: Ann | Role: cook"),
        ("Item,Count / nails,4 / / Town,2024,2025 / Leeds,5,6", None, "Town: Leeds | 2024: 5 | 2025: 6"),
        ("Stock,,,Staff / Item,Count,,Person,Hours / nails,4,,Ann,30", "Staff", "Person: Ann | Hours: 30"),
        ("Item,Count / nails,4,,Person,Hours / tacks,9,,Ann,30", None, "Person: Ann | Hours: 30"),
        ("Item,Count,,Person,Hours / nails,4,,Ann,30", None, "Person: Ann | Hours: 30"),
    ],
)
def test_a_second_table_has_its_own_header_and_title(picture, title, last):
    _, (headings, text) = tables_of(drawn(picture))
    assert (headings, text.splitlines()[-1]) == ((title,) if title else (), last)


@pytest.mark.parametrize(
    ("picture", "last"),
    [
        ("Item,Count / nails,4 / / tacks,9 / pins,2", "Item: pins | Count: 2"),
        ("Item,Count / nails,4 / / Tacks,unknown / pins,2", "Item: pins | Count: 2"),
        ("Food,Colour / Fruit / fig,blue / / Roots / beet,red / leek,green / yam,pink", "Food: yam | Colour: pink"),
        ("Town,Q1,Q2,,Q3,Q4 / Leeds,1,2,,3,4", "Town: Leeds | Q1: 1 | Q2: 2 | Q3: 3 | Q4: 4"),
        ("Bank / Account,12345 / Owner,Ann / / Payee,Sum / Bakery,4", "Payee: Bakery | Sum: 4"),
    ],
)
def test_a_gap_alone_parts_no_table(picture, last):
    [(_, text)] = tables_of(drawn(picture))
    assert text.splitlines()[-1] == last


def test_labels_above_a_header_hide_no_column_of_secrets():
    text = text_in(drawn("Owner,Ann,Updated / Site,User,Password / shop,al,oakleaf"))
    assert text.splitlines()[-1] == "Site: shop | User: al | Password: [masked]"


def test_secrets_stay_masked_in_each_table_and_in_both_forms(app, docs, home):
    write(docs / "a.xlsx", drawn("Item,Count / nails,4 / / Firm,Password,Paid / gas,oakleaf,4 / coal,elmleaf,5"))
    write(docs / "b.xlsx", drawn("Firm,Password,Paid / gas,ashleaf,4 / / Coal,Firleaf,Never / oil,yewleaf,5"))
    write(docs / "c.xlsx", xlsx(["Floor", 1], ["Room", 2], ["PIN", (73915, "000000")]))
    app.index(docs)
    assert not stored(home, "oakleaf", "elmleaf", "ashleaf", "Firleaf", "yewleaf", "(73915)")
