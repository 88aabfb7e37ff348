import base64
import json
import random
import struct

import pytest
from files_of import text_of
from support import BATTERY, append, assert_same_index, names, prose, write

from hare_cli.text.generated import without_base64

NOISE = random.Random(0).randbytes(3000)
READINGS = "time,volts,amps\n" + "".join(f"2026-01-{n % 28 + 1:02}T10:00,{n}.5,{9000 + n}\n" for n in range(300))
GENERATED = {
    "vendor.min.js": "function walrusOne(a){return a+1}",
    "main.3f2a.js": "/* licence */\n" + "var a=function(b){return b+1};" * 200 + "walrusTwo()",
    "app.js.map": json.dumps({"version": 3, "sources": ["walrus_three.ts"], "mappings": "AAAA,CAAC"}),
    "package-lock.json": json.dumps({"packages": {"walrus-four": {"version": "1.2.3"}}}, indent=2),
    "Cargo.lock": '[[package]]\nname = "walrus-five"\n',
    "readings.csv": READINGS,
    "matrix.dat": "1.5 2.5e-3 NaN 4\n" * 30,
}


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (f"![a](data:image/png;base64,{base64.b64encode(NOISE).decode()}) b\n", "![a](data:image/png;base64,…) b\n"),
        (f"<x>{base64.b64encode(NOISE).decode()}</x>\n", "<x>…</x>\n"),
        (f"sha512 {'0a' * 200}\n{'ACGT' * 15}\n{'TGCA' * 15}\n", None),
    ],
    ids=["inline", "bare", "neither"],
)
def test_base64_is_taken_out(docs, text, read):
    assert text_of(write(docs / "a.md", text)) == (read or text)


def test_base64_in_lines_keeps_the_lines_numbers(docs):
    lines = base64.encodebytes(NOISE[:-1]).decode().splitlines()
    text = "\n".join(["PHOTO:", *lines, "END:VCARD\n"])
    assert text_of(write(docs / "a.vcf", text)) == f"PHOTO:\n{lines[0]}" + "\n" * len(lines) + "END:VCARD\n"


REAL_TEXT = [
    "/Users/mei/Documents/Taxes/Year2021/Receipts/Charity/Scanned/Winter",
    "/Volumes/Card/DCIM/100CANON/2024/07/19/RAW/EXPORT/FULL/IMG0412/V2",
    "/srv/archive/customers/northern/invoices/unpaid/reminders/second/letters",
    "/api/v2/Teams/Xk3PqZ8vLm2RtY7wBn4J/Boards/h9GfD1sKe6CuW0aQz5Vx/Cards",
    "/var/lib/Containers/0f9c2b7e41d8a6350f9c2b7e41d8a6350f9c2b7e41d8a635/diff",
    "DefaultCustomerAccountNotificationPreferenceRepositoryFactoryProvider",
    "Where+does+the+night+train+from+Vienna+stop+before+it+reaches+Venice",
    "ACGTTGCAacgtaggctaACGGTCATTGACCgtacgatcgaTTGACAGTCCATGcatgcatGGTACA",
    "https://example.org" + "/Region/Coast/Harbour/Ferries/Timetable2026" * 8,
    "/Users/mei/getAccountName",
    "town=Granada",
]


@pytest.mark.parametrize("line", REAL_TEXT, ids=lambda line: line[:20])
def test_real_text_in_base64s_alphabet_stays_even_beside_base64(docs, line):
    first, second = base64.encodebytes(NOISE[:114]).decode().splitlines()
    path = write(docs / "a.txt", f"{line}\n{line}\n{first}\n{second}\n{line}\n")
    assert text_of(path) == f"{line}\n{line}\n{first}\n\n{line}\n"


@pytest.mark.parametrize(
    "data",
    [
        random.Random(1).randbytes(57 * 2000),
        prose(0, 300).encode(),
        prose(0, 300).encode("utf-16"),
        struct.pack("2000d", *range(2000)),
        bytes(random.Random(2).choices([0, 128, 255], k=57 * 300)),
        NOISE[:57] + bytes(57 * 20),
    ],
    ids=["random", "text", "UTF-16", "numbers", "a bitmap", "zeros"],
)
def test_base64_of_any_data_goes(data):
    whole_lines = data[: len(data) // 57 * 57]
    encoded = base64.encodebytes(whole_lines).decode()
    assert without_base64(encoded, False)[0].split() == encoded.split()[:1]
    assert without_base64(base64.b64encode(data).decode(), False)[0] == "…"


def test_paths_and_base64_are_told_apart_however_they_arrive(app, docs, fresh):
    text = "\n".join([*REAL_TEXT[:3], base64.encodebytes(NOISE[:200]).decode(), *REAL_TEXT[3:], ""])
    path = write(docs / "a.txt", "")
    for start in range(0, len(text), 131):
        append(path, text[start : start + 131])
        app.index(docs)
    assert_same_index(app.snapshot(), fresh(docs))
    assert names(app.keyword("reminders")) == ["a.txt"]


def test_generated_files_are_found_by_name_and_keyword_and_not_encoded(app, docs):
    for name, text in {**GENERATED, "notes.txt": BATTERY, "budget.txt": "Rent: 800\nGas: 40\n"}.items():
        write(docs / name, text)
    assert app.index(docs)["chunks_encoded"] <= 3  # The last few rows of the table may be too few to tell by.
    assert set(names(app.keyword("walrus"))) == set(list(GENERATED)[:5])
    for query, name in [("9217", "readings.csv"), ("package lock", "package-lock.json"), ("walrusTwo", "main.3f2a.js")]:
        assert [(names([hit])[0], hit["weak"]) for hit in app.query(query)[:1]] == [(name, False)]
    status = app.status()
    assert (status["files_generated"], status["chunks_waiting"]) == (len(GENERATED), 0)
    assert "not encoded" in app.status(docs / "Cargo.lock")["detail"]
    assert "detail" not in app.status(docs / "budget.txt")


def test_a_remark_among_numbers_is_encoded(app, docs, fresh):
    path = write(docs / "a.csv", READINGS)
    app.index(docs)
    append(path, "2026-02-01T10:00,0,the boiler was replaced\n" + READINGS.partition("\n")[2])
    assert app.index()["files_resumed"] == 1
    assert "boiler" in app.query("new heating", mode="semantic")[0]["text"]
    assert app.status()["chunks_generated"] == sum(passage.is_generated for _, passage, _ in app.snapshot())
    assert_same_index(app.snapshot(), fresh(docs))
