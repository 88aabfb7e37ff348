"""How a PDF's characters become words, lines and sections."""

import io

import pypdfium2
import pytest
from files_of import pdf_of_pages

from hare_cli.files.skip import Skip
from hare_cli.screen.hits import place_of
from hare_cli.text.formats import pdf
from hare_cli.text.formats.pdf.characters import share_a_baseline
from hare_cli.text.formats.results import Given, Member
from hare_cli.types import Location

PROSE = "The tenant keeps the garden tidy and clears the gutters each autumn."
WEST = [
    "The water supply to the lower plots will",
    "be turned off for the whole of Febru-",
    "ary while the old iron main is dug out",
    "and replaced. Fill your butts before.",
]
EAST = [
    "Our spring seed swap returns to the",
    "scout hut on the second Saturday of",
    "the month. Bring labelled envelopes",
    "and a few coins for the old tea urn.",
]


def absent_font(encoding):
    """Return the Chinese font C, which is neither in the file nor installed."""
    return (
        f"/C<</Type/Font/Subtype/Type0/BaseFont/SimSun/Encoding/{encoding}/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType2/BaseFont/SimSun/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )


def chinese(x, y, text):
    return f"BT /C 10 Tf {x} {y} Td <{text.encode('gbk').hex()}> Tj ET\n"


def at(x, y, text, size=10, font="F"):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n"


def paragraph(y, count=3):
    return "".join(at(50, y - 12 * row, PROSE) for row in range(count))


def parts_of(data):
    return [part for part in pdf.parts(data, Given("pdf", True, lambda *_: "")) if part.text.strip()]


def text_of(drawn, **options):
    return "\n".join(part.text.strip() for part in parts_of(pdf_of_pages([drawn], **options)))


def headings_of(data):
    return [(part.place.page, *part.place.headings) for part in parts_of(data)]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 612 0", "-1 0 0 -1 612 792", "0 -1 1 0 0 792"])
def test_words_keep_their_gaps_and_order_whichever_way_the_page_is_turned(turn, rotation):
    drawn = at(50, 500, "Water filter") + at(150, 500, "30 days") + at(250, 500, "Odile") + at(50, 488, "Door seal")
    assert text_of(f"{turn} cm {drawn}", page=f"/Rotate {rotation}") == "Water filter 30 days Odile\nDoor seal"


def test_a_gap_that_character_spacing_makes_is_a_space():
    drawn = "BT /F 10 Tf 50 700 Td 2.5 Tc [(C) 250 (h) 250 (u) 250 (n) 250 (ks) 250 (i) 250 (z) 250 (e)] TJ ET"
    assert text_of(drawn) == "Chunk size"
    assert text_of("BT /F 10 Tf 2.5 Tc 50 700 Td (SPACED TYPE) Tj ET") == "SPACED TYPE"


def test_text_beside_the_page_is_left_out():
    assert text_of(at(50, 700, "Shown") + at(900, 650, "Cut off")) == "Shown"


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (r"(Br) -111 (\310) 444 (uckner)", "Bru\u0308ckner"),
        (r"(caf) (e) 444 (\302) -389 (noir)", "cafe\u0301 noir"),
        (r"(an ) -111 (\302) 444 (etude)", "an e\u0301tude"),
        (r"(na) 27 (\310) 305 (\365ve)", "nai\u0308ve"),
        (r"(Besan) -83 (\313) 416 (con)", "Besanc\u0327on"),
        (r"(run \301make\301 or x^y)", "run `make` or x^y"),
    ],
)
def test_an_accent_joins_only_a_letter_that_it_is_drawn_on(shown, text):
    assert text_of(f"BT /F 10 Tf 50 700 Td [{shown}] TJ ET") == text


@pytest.mark.parametrize(
    ("before", "mark", "text"),
    [
        ("83,190,556", "2", "83,190,556 2"),
        ("in 1990.", "4", "in 1990. 4"),
        ("Germany", "12", "Germany 12"),
        ("Okafor", "a", "Okafor a"),
        ("the 21", "st", "the 21st"),
        ("40 m", "2", "40 m2"),
    ],
)
def test_a_footnotes_mark_is_apart_from_what_it_follows(before, mark, text):
    drawn = f"BT /F 10 Tf 50 700 Td ({before}) Tj /F 6 Tf 4 Ts ({mark}) Tj /F 10 Tf 0 Ts ( and so on) Tj ET"
    assert text_of(drawn) == f"{text} and so on"


def test_a_ligature_that_comes_as_a_control_character():
    assert pdf.with_ligatures("The \x0crst o\x0ece is con\x1frmed.\x0c") == "The first office is confirmed. "


@pytest.mark.parametrize("drop", [0, 3, 5, 8])
def test_columns_that_are_drawn_row_by_row_are_read_one_after_another(drop):
    rows = [
        at(40, 700 - 12 * row, west) + at(230, 700 - 12 * row - drop, east) + at(420, 700 - 12 * row, east)
        for row, (west, east) in enumerate(zip(WEST, EAST, strict=True))
    ]
    west = "\n".join(WEST).replace("-\n", "")
    assert text_of("".join(rows) + at(50, 640, PROSE)) == "\n".join([west, *EAST, *EAST, PROSE])


@pytest.mark.parametrize(
    "rows",
    [
        [("Monday", "Recycling"), ("Tuesday", "Stairs"), ("Friday", "Windows"), ("Sunday", "Garden")],
        [(f"The boiler in flat {n} is leaking again.", f"Send the plumber round on day {n}.") for n in range(5)],
        [(f"paint the fence of plot number {n}", f"bring the brushes from shed {n}") for n in range(5)],
    ],
)
def test_a_tables_rows_stay_rows(rows):
    drawn = "".join(at(50, 700 - 12 * n, one) + at(250, 700 - 12 * n, other) for n, (one, other) in enumerate(rows))
    assert text_of(drawn) == "\n".join(map(" ".join, rows))


@pytest.mark.parametrize(
    ("stated", "title"),
    [
        ("Lease of 4 Mill Lane", "Lease of 4 Mill Lane"),
        *(
            (junk, "Tenancy Agreement")
            for junk in ("", "Microsoft Word - x.doc", "untitled", "Untitled-1", "paper.dvi", "Slide 1", "scan_0042")
        ),
    ],
)
def test_the_title_is_the_stated_one_or_else_the_largest_type(stated, title):
    data = pdf_of_pages([at(50, 720, "Tenancy Agreement", 20) + paragraph(690), paragraph(500)], title=stated)
    assert {part.place.labels for part in parts_of(data)} == {(title,)}


def test_headings_from_the_type():
    first = at(50, 720, "Lease", 20) + at(50, 690, "Ann Lee", 16) + paragraph(660) + at(50, 600, "1 Rent", 14)
    second = paragraph(500) + at(50, 440, "1.1 Deposit", font="B") + paragraph(420)
    third = at(50, 600, "2 Repairs", 14) + paragraph(580) + at(50, 520, "Figure 1: The roof", 14) + paragraph(500)
    assert headings_of(pdf_of_pages([first + paragraph(580), second, third])) == [
        (1, "Lease", "Ann Lee"),
        (1, "Lease", "1 Rent"),
        (2, "Lease", "1 Rent"),
        (2, "Lease", "1 Rent", "1.1 Deposit"),
        (3, "Lease", "2 Repairs"),
    ]


def test_headings_from_an_outline_that_runs_in_a_circle():
    outline = (
        "3 0 obj<</First 4 0 R>>endobj\n"
        "4 0 obj<</Title(Rent)/Dest[100 0 R/Fit]/First 5 0 R/Next 6 0 R>>endobj\n"
        "5 0 obj<</Title(Deposit)/A<</S/GoTo/D[102 0 R/XYZ 0 420 0]>>>>endobj\n"
        "6 0 obj<</Title(Page 2)/Dest[102 0 R/Fit]/Next 4 0 R>>endobj\n"
    )
    pages = [paragraph(600) + at(50, 540, "1. RENT") + paragraph(520), paragraph(500) + paragraph(400)]
    data = pdf_of_pages(pages, catalogue="/Outlines 3 0 R", objects=outline)
    assert headings_of(data) == [(1,), (1, "Rent"), (2, "Rent"), (2, "Rent", "Deposit")]
    assert parts_of(data)[1].text.startswith("1. RENT\n")


def test_a_running_header_is_kept_once_and_page_numbers_are_taken_out():
    pages = [at(50, 760, "Mill Lane lease") + paragraph(600) + at(300, 40, f"- {n} -") for n in (41, 42, 43)]
    parts = parts_of(pdf_of_pages(pages))
    text = "\n".join([PROSE] * 3)
    assert [part.text for part in parts] == [f"{text}\n\nMill Lane lease", text, text]
    assert [part.place.printed_page for part in parts] == ["41", "42", "43"]


def test_what_only_looks_like_a_header_or_a_page_number_stays():
    pages = [
        at(50, 760, f"Invoice {n}") + at(50, 720, "Results", 20) + paragraph(600) + at(50, 40, f"Total {3 * n}")
        for n in (1041, 1042, 1043)
    ]
    parts = parts_of(pdf_of_pages(pages))
    text = "\n".join(part.text for part in parts)
    assert [text.count(word) for word in ("Invoice", "Results", "Total")] == [3, 3, 3]
    assert not any(part.place.printed_page for part in parts)


def test_a_secret_in_large_type_is_no_title_or_heading(app, docs):
    drawn = paragraph(720) + at(50, 660, "Wi-Fi password:") + at(50, 620, "Tulip7Walrus", 30) + paragraph(580)
    (docs / "a.pdf").write_bytes(pdf_of_pages([drawn]))
    app.index(docs)
    assert "Walrus" not in str(app.keyword("gutters"))
    assert not app.keyword("Tulip7Walrus")


def test_a_hit_gives_the_printed_page_where_it_differs(app, docs):
    pages = [at(50, 500, word) for word in ("Preface", "Walrus", "Otter")]
    labels = "/PageLabels<</Nums[0<</S/r/St 12>>1<</S/D/St 2>>]>>"
    (docs / "a.pdf").write_bytes(pdf_of_pages(pages, catalogue=labels))
    app.index(docs)
    assert [(hit["page"], hit["printed_page"]) for hit in app.keyword("preface")] == [(1, "xii")]
    assert not app.keyword("walrus")[0].get("printed_page")
    location = Location(path="a.pdf", start_line=1, end_line=1, line=1, page=1, unit="page", printed_page="xii")
    assert place_of(location) == "page 1 (printed xii)"


def test_lone_characters_in_a_font_that_is_not_installed():
    drawn = "".join(chinese(50 + 10 * n, 700, character) for n, character in enumerate("年度报告"))
    assert text_of(drawn, fonts=absent_font("GBK-EUC-H")) == "年度报告"


def test_vertical_lines_are_read_downwards_and_from_the_right():
    columns = ["春天来了河水解冻", "燕子飞回南方的家", "农民开始耕种"]
    whole = "".join(chinese(500 - 16 * n, 700, column) for n, column in enumerate(columns))
    assert text_of(whole, fonts=absent_font("GBK-EUC-V")) == "\n".join(columns)
    singly = "".join(
        chinese(500 - 16 * n, 700 - 10 * row, character)
        for n, column in enumerate(columns)
        for row, character in enumerate(column)
    )
    assert text_of(singly, fonts=absent_font("GBK-EUC-H")) == "\n".join(columns)


def test_short_level_lines_are_not_taken_for_vertical_ones():
    rows = ["春天", "河水", "燕子", "农民"]
    drawn = "".join(chinese(50, 700 - 12 * n, row) for n, row in enumerate(rows))
    assert text_of(drawn, fonts=absent_font("GBK-EUC-H")) == "\n".join(rows)


def test_overprinted_text_is_read_once():
    places = zip("Hall", (50, 57.22, 62.78, 65), strict=True)
    shadowed = "".join(at(x, 700, letter) + at(x + 0.9, 699.1, letter) for letter, x in places)
    assert text_of(shadowed) == "Hall"
    assert text_of(at(50, 700, "Soil") + at(50, 700, "Soil test") + at(200, 700, "1100")) == "Soil test 1100"


def test_pieces_that_fill_one_anothers_gaps_are_put_in_order():
    drawn = "BT /F 10 Tf 50 700 Td [(M) -1334 (15)] TJ ET " + at(58.33, 700, "ay")
    assert text_of(drawn) == "May 15"


def test_a_change_of_size_on_one_baseline_is_no_footnotes_mark():
    page = pypdfium2.PdfDocument(pdf_of_pages(["BT /F 10 Tf 50 700 Td (a) Tj /F 6 Tf (b) Tj 4 Ts (c) Tj ET"]))[0]
    text_page = page.get_textpage()
    a, b, c = map(text_page.get_text_range().index, "abc")
    assert share_a_baseline(text_page, a, b, 10)
    assert not share_a_baseline(text_page, b, c, 10)


@pytest.mark.parametrize(
    "drawn",
    [
        at(50, 600, r"\267 Show that you had a home", 14) + paragraph(580),
        at(50, 600, "TIP", font="B") + paragraph(580),
        at(50, 600, "Amount paid with", font="B") + paragraph(580),
        at(50, 600, "Individual Retirement", font="B") + paragraph(590),
        at(50, 600, "Sign Here", 14) + at(50, 590, "and date the form below") + paragraph(570),
        "BT /F 30 Tf 0.87 0.5 -0.5 0.87 100 560 Tm (Specimen Cheque) Tj ET " + paragraph(500),
    ],
)
def test_what_only_looks_like_a_heading_is_none(drawn):
    assert set(headings_of(pdf_of_pages([paragraph(700), paragraph(700) + drawn]))) == {(1,), (2,)}


def test_a_heading_in_one_of_the_columns_that_are_drawn_row_by_row():
    west = [at(40, 700 - 12 * row, text) for row, text in enumerate(WEST * 2)]
    west[4] = at(40, 652, "Water on the lower plots", 13)
    west[5] = at(40, 638, WEST[0])
    rows = "".join(line + at(230, 700 - 12 * row, EAST[row % 4]) for row, line in enumerate(west))
    assert headings_of(pdf_of_pages([paragraph(700), rows]))[-1] == (2, "Water on the lower plots")


def test_a_slide_has_only_its_title_for_a_heading():
    body = at(50, 600, "Sowing comes first", 30) + "".join(at(50, 500 - 40 * n, WEST[n], 20) for n in (0, 3))
    pages = [at(50, 700, title, size) + body for title, size in (("Plots", 48), ("Spring", 48), ("Autumn", 40))]
    assert headings_of(pdf_of_pages(pages)) == [(1, "Plots"), (2, "Plots", "Spring"), (3, "Plots", "Autumn")]


def test_adobes_print_settings_are_no_attachment():
    document = pypdfium2.PdfDocument(pdf_of_pages([paragraph(700)]))
    for name in ("Press.joboptions", "notes.txt"):
        document.new_attachment(name).set_data(b"Words")
    document.save(saved := io.BytesIO())
    found = pdf.parts(saved.getvalue(), Given("pdf", True, lambda *_: ""))
    assert [member.name for member in found if isinstance(member, Member)] == ["notes.txt"]


def test_a_file_that_is_cut_short_gives_its_text_and_the_rest_is_damaged():
    data = pdf_of_pages([at(50, 700, "Walrus")]).partition(b"trailer")[0]
    part, rest = pdf.parts(data, Given("pdf", True, lambda *_: ""))
    assert (part.text, rest.name) == ("Walrus", "(the rest)")
    with pytest.raises(Skip, match="damaged: it is cut short"):
        rest.open()
    with pytest.raises(Skip, match="damaged: it is cut short"):
        parts_of(data[:80])


def test_reading_leaves_a_page_turned_as_it_was():
    page = pypdfium2.PdfDocument(io.BytesIO(pdf_of_pages([paragraph(500)], page="/Rotate 180")))[0]
    pdf.text_page_of(page)
    assert page.get_rotation() == 180
