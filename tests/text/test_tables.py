import csv
import io
import random
import zipfile

import pytest
from files_of import text_of
from support import DATA, append, assert_same_index, prose, stored, write

ROWS = [["room", "item", "cost"], ["hall", "carpet, worn", "1,50"], ["loft", "", "20"]]
READ = "room, item, cost\nroom: hall | item: carpet, worn | cost: 1,50\nroom: loft | cost: 20\n"


def written(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_row_has_its_columns_names_whatever_the_separator(docs, separator, quoting):
    assert text_of(write(docs / "a.csv", written(ROWS, delimiter=separator, quoting=quoting))) == READ


@pytest.mark.parametrize(
    "above", ["Inventory\n", "Inventory,,\n,,\n", "Inventory\nAccount:,12345\n\n", "sep=,\nInventory\n"]
)
def test_a_title_above_the_header(app, docs, above):
    app.index(write(docs / "a.csv", above + written(ROWS)))
    [hit] = app.keyword("carpet")
    assert hit["text"].endswith(READ.strip())
    assert (hit["headings"], hit["line"]) == (["Inventory"], above.count("\n") + 2)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("2025-01-01,gas,41\n2025-02-01,gas,38\n", "2025-02-01 | gas | 38"),
        ("country,2019,2020\nChad,15,16\n", "country: Chad | 2019: 15 | 2020: 16"),
        ("Details,,Values,\nroom,item,cost,tax\nhall,rug,9,1\n", "room: hall | item: rug | cost: 9 | tax: 1"),
        ("# made by a tool, v2\nname,role\nIda,glazier\n", "name: Ida | role: glazier"),
        ("Account,12345\nOwner,Ann\n\nDate,Payee\n2024-01-02,Bakery\n", "Date: 2024-01-02 | Payee: Bakery"),
        (",a,b\n0,x,y\n", "0 | a: x | b: y"),
        ("milk\neggs\nbread\nsalt\nrice\njam\ntea, green\n", "tea, green"),
        ('id,note,who\n1,"two\nlines",Ann\n', "note: lines | who: Ann"),
    ],
)
def test_what_counts_as_a_header(docs, text, last):
    assert text_of(write(docs / "a.csv", text)).splitlines()[-1] == last


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("at,the,top,\nor,,so,\nwho,job,age,born\nAnn,cook,9,2016-01-10", "who: Ann | job: cook | age: 9"),
        ("Buyer,Ann,Month,May\nItem,Bin,Count,Price\nnut,top,4,2", "Item: nut | Bin: top | Count: 4"),
        ("place,depth,heat\nword,metres,degC\nbay,4,9", "place: bay | depth: 4 | heat: 9"),
        ("Pupil,Maths,Art\nAnn,Absent,Absent\nBo,4,9", "Pupil: Bo | Maths: 4 | Art: 9"),
        ("Pupil,Maths,Art\nAnn,N/A,None\nBo,4,9", "Pupil: Bo | Maths: 4 | Art: 9"),
        ("Setting,Level,Why\nMode,Fast,speed\nTries,3,luck", "Setting: Tries | Level: 3"),
        ("Site,Password,Cost\nShop,Oakleaf,Free\nbank,4711,9", "Site: bank | Password: [masked]"),
    ],
)
def test_a_note_gives_way_to_a_clearer_header_but_a_header_not_to_units_or_data(docs, text, last):
    assert text_of(write(docs / "a.csv", text)).splitlines()[-1].startswith(last)


def test_a_table_whose_header_and_line_ends_show_late_is_read_as_a_fresh_one(app, docs, fresh):
    path = write(docs / "a.csv", "")
    for piece in ('Buyer,Ann,Month,May\rItem,Bin,Count,Price\rnut,"top', '\nleft",4,2\r'):
        append(path, piece.encode())
        app.index(docs)
    assert_same_index(app.snapshot(), fresh(docs))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_may_end_in_cr_while_a_cells_lines_end_in_lf(docs, encoding):
    path = write(docs / "a.csv", 'item,"the\nnote"\rtap,"two\nlines"\rnut,ok\r'.encode(encoding))
    assert text_of(path) == "item, the note\nitem: tap | the note: two lines\nitem: nut | the note: ok\n"


@pytest.mark.parametrize(
    ("row", "read"),
    [
        ('2,"Big Joe, the plumber,3,late', "item: Big Joe, the plumber | size: 3 | note: late"),
        ('2,"say "hi" now",3,late', 'item: say "hi" now | size: 3 | note: late'),
        ('2,"12" pipe",3,"say "hi""', 'item: 12" pipe | size: 3 | note: say "hi"'),
        ('2,"a,""b"" c""",3,late', 'item: a,"b" c" | size: 3 | note: late'),
        ('2,"red, green, blue', "item: red, green, blue"),
    ],
)
def test_a_stray_quote_spares_its_own_row(docs, row, read):
    text = text_of(write(docs / "a.csv", f"id,item,size,note\n1,nut,5,ok\n{row}\n"))
    assert text.splitlines()[-1] == f"id: 2 | {read}"


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_sheets_rows_and_notes(kind):
    text = text_of(DATA / "rich" / f"rich.{kind}")
    assert text.startswith("Workshop stock\nItem, Count\nItem: Walnut veneer | Count: 12\n")
    assert "Comment curlew" in text
    assert "Boxed bittern" in text or kind == "xls"


def test_a_far_row_is_found_by_a_columns_name_and_an_append_resumes(app, docs, fresh):
    rng = random.Random(0)
    rows = [["supplier", "remark"], *([f"firm{n}", prose(n, rng.choice([1, 1, 3]))] for n in range(40))]
    data, path = written([*rows, ["Walrus Ltd", "late"]]).encode(), write(docs / "a.csv", "")
    for start, end in zip(
        cuts := [0, 3, 12, *sorted(rng.sample(range(99, len(data)), 6))], [*cuts[1:], None], strict=True
    ):
        append(path, data[start:end])
        summary = app.index(docs)
    assert summary["files_resumed"] == 1
    assert app.keyword("supplier walrus")[0]["text"].endswith("supplier: Walrus Ltd | remark: late")
    assert_same_index(app.snapshot(), fresh(docs))


def test_a_column_of_passwords_is_masked(app, docs, home):
    rows = [
        ["name", "team", "desk", "password"],
        ["Ann Lee", "", "4", "swordfish"],
        ["Bo Diaz", "sales", "7", "marzipan"],
    ]
    app.index(write(docs / "staff.csv", written(rows, delimiter=";")))
    assert "name: Bo Diaz | team: sales | desk: 7 | password: [masked]" in app.keyword("sales")[0]["text"]
    assert not stored(home, "swordfish", "marzipan")


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ('gas,a,oakleaf,"12 inch\nwater,b,ashleaf,x\n', "firm: water | ref: b | password: [masked] | note: x"),
        ('gas,a,oakleaf,"12 inch\nwater,"b, c",ashleaf,x\n', "firm: water | ref: b, c | password: [masked] | note: x"),
        ('gas,"12 inch,oakleaf,x\n', "firm: gas | ref: 12 inch | password: [masked] | note: x"),
        ('gas,"one\ntwo, three, four",oakleaf,x\n', "ref: two, three, four | password: [masked] | note: x"),
        ("gas,a,oak,leaf,x\n", "firm: gas | ref: a | password: [masked] | note: [masked] | x"),
        ("gas,a,<oakleaf>,x\n", "firm: gas | ref: a | password: [masked] | note: x"),
    ],
)
def test_a_password_is_masked_in_a_row_that_is_out_of_step(docs, rows, last):
    text = text_of(write(docs / "a.csv", f"firm,ref,password,note\ncoal,c,elmleaf,y\n{rows}"))
    assert text.splitlines()[-1] == last
    assert "leaf" not in text


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("stray", ['"12 inch,pipe,3', 'pipe,"12 inch,3', 'pipe,long,"3', 'pipe,12" wide,3'])
@pytest.mark.parametrize("later", ["tap,brass,4", 'tap,"brass",4', '"tap","brass","4"'])
def test_a_lone_quote_spoils_no_other_row(docs, separator, stray, later):
    rows = f'item,kind,count\nnut,hex,1\n{stray}\n{later}\nhose,6",5\nbolt,"two\nlines",6\n'
    lines = text_of(write(docs / "a.csv", rows.replace(",", separator))).splitlines()
    assert lines[2].count(": ") == 3
    assert lines[3:] == [
        "item: tap | kind: brass | count: 4",
        'item: hose | kind: 6" | count: 5',
        "item: bolt | kind: two",
        "kind: lines | count: 6",
    ]


@pytest.mark.parametrize("top", ['"Stock list\nitem,count\n', 'item,"count\n', '"item,count\n'])
def test_a_lone_quote_in_the_title_or_the_header(docs, top):
    assert text_of(write(docs / "a.csv", f"{top}nut,1\ntap,4\n")).splitlines()[-1] == "item: tap | count: 4"


def test_a_quoted_cell_may_have_lines_with_commas_and_quotes(docs):
    rows = [["id", "letter"], ["1", 'Dear Bo,\n\nthanks, again\nfor "it"\nx,y\nAnn'], ["2", "ok"]]
    lines = text_of(write(docs / "a.csv", written(rows))).splitlines()
    assert lines[1:5] == ["id: 1 | letter: Dear Bo,", "", "letter: thanks, again", 'letter: for "it"']
    assert lines[-2:] == ["letter: Ann", "id: 2 | letter: ok"]


def test_a_table_that_grows_past_a_lone_quote_is_read_as_a_fresh_one(app, docs, fresh):
    path = write(docs / "a.csv", 'item,kind,count\nnut,hex,1\npipe,"12 inch,3\n')
    for more in ("", "tap,brass,4\n" * 4, "tap,steel,5\n" * 200, 'Hoses\nbolt,"two\n', 'lines",6\n'):
        append(path, more.encode())
        summary = app.index(docs)
    assert summary["files_resumed"] == 1
    assert "\nitem: Hoses\n" in text_of(path)
    assert_same_index(app.snapshot(), fresh(docs))


@pytest.mark.parametrize("above", ["", "Setting,Value\n", "Network,attic\n"])
def test_a_password_beside_its_name_is_masked(docs, above):
    text = text_of(write(docs / "a.csv", f"{above}Password,oakleaf\nChannel,six\nPlace,the hall\n"))
    assert "oakleaf" not in text
    assert "the hall" in text


# Cells may be empty or have several paragraphs, and the text of such a row doesn't show its columns.
ACCOUNTS = [[["Firm"], ["Ref"], ["Password"], ["Paid"]], [["gas", "board"], [], ["oakleaf"], ["monthly"]]]


def marked_up(table, row, cell, paragraph):
    cells = ([cell.format("".join(map(paragraph.format, texts))) for texts in line] for line in ACCOUNTS)
    return table.format("".join(row.format("".join(line)) for line in cells))


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


def document_of_accounts(kind):
    if kind == "html":
        return marked_up("<table>{}</table>", "<tr>{}</tr>", "<td>{}</td>", "<p>{}</p>")
    if kind == "odt":
        table = marked_up("<table>{}</table>", "<table-row>{}</table-row>", "<table-cell>{}</table-cell>", "<p>{}</p>")
        return zipped({"content.xml": f"<document><body><text>{table}</text></body></document>"})
    table = marked_up("<tbl>{}</tbl>", "<tr>{}</tr>", "<tc>{}</tc>", "<p><r><t>{}</t></r></p>")
    main = '<Relationships><Relationship Id="a" Type="a/officeDocument" Target="word/document.xml"/></Relationships>'
    return zipped({"_rels/.rels": main, "word/document.xml": f"<document><body>{table}</body></document>"})


@pytest.mark.parametrize("kind", ["html", "odt", "docx"])
def test_a_documents_column_of_passwords_is_masked_unless_the_user_insists(app, docs, kind):
    path = write(docs / f"a.{kind}", document_of_accounts(kind))
    words = text_of(path).replace("|", " ").split()
    assert words == ["Firm", "Ref", "Password", "Paid", "gas", "board", "[masked]", "monthly"]
    app.index(path, include_secrets=True)
    assert "oakleaf" in app.keyword("monthly")[0]["text"]


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ("<tr><th>User<td>ana<tr><th>Password<td>oakleaf", "Password | [masked]"),
        (
            "<tr><th>Firm<th>Password<th>Paid<tr><td rowspan=2>gas<td>oakleaf<td>May<tr><td>ashleaf<td>June",
            "[masked] June",
        ),
        ("<tr><th colspan=2>Firm<th>Password<tr><td>gas<td>board<td><b>oak</b>leaf", "gas board [masked]"),
    ],
)
def test_a_web_pages_merged_cells_and_fields(docs, rows, last):
    assert text_of(write(docs / "a.html", f"<table>{rows}</table>")).splitlines()[-1] == last
