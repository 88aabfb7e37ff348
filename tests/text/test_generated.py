import base64
import json
import random

import pytest
from files_of import text_of
from support import BATTERY, append, assert_same_index, names, write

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
    assert app.status()["chunks_generated"] == sum(chunk.is_generated for _, chunk, _ in app.snapshot())
    assert_same_index(app.snapshot(), fresh(docs))
