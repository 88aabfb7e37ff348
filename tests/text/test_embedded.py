"""The objects and pictures inside documents are read as members, or are counted."""

import io
import struct
import zlib

import olefile
import pytest
from files_of import members_of, message, pdf, picture, relations, saved, zipped
from support import DATA, write

from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.text.extraction.messages import SkippedMember
from hare_cli.text.formats import embedded
from hare_cli.text.formats.compound import written
from hare_cli.text.formats.ole_objects import streams_in
from hare_cli.text.source import TOP, Source

BILL = pdf(["A plumber"]).encode()
SCAN = saved("PNG", picture("Walrus canvas"))
WORKBOOK = (DATA / "documents/plan.xlsx").read_bytes()


def left_out_of(path):
    """Return why each member is left out, with the detail."""
    with OpenFile(str(path)) as file:
        events = Source(file, "file").events(TOP)
        return {event.member: str(event.refusal.as_skip()) for event in events if isinstance(event, SkippedMember)}


def streams_of(data):
    with olefile.OleFileIO(data, raise_defects=olefile.DEFECT_INCORRECT) as file:
        return streams_in(file, file.root)


def packaged(name, data):
    native = b"\2\0%b\0C:\\%b\0\0\0\3\0\2\0\0\0x\0%b%b" % (name, name, struct.pack("<I", len(data)), data)
    return {"\1Ole10Native": struct.pack("<I", len(native)) + native}


def links(kinds):
    listed = (f'<Relationship Id="{name}" Type="x/{kind}" Target="{name}"/>' for name, kind in kinds.items())
    return f"<Relationships>{''.join(listed)}</Relationships>"


def drawn(name, side):
    return f'<pic><blipFill><blip embed="{name}"/></blipFill><spPr><xfrm><ext cx="{side}" cy="9"/></xfrm></spPr></pic>'


def docx(body, linked):
    """Return a .docx whose main part links to some files, each of which is its kind and its content."""
    return zipped(
        {
            "_rels/.rels": relations(officeDocument="d.xml", thumbnail="thumbnail.png"),
            "thumbnail.png": SCAN,
            "d.xml": f"<document>{body}</document>",
            "_rels/d.xml.rels": links({name: kind for name, (kind, _) in linked.items()}),
            **{name: content for name, (_, content) in linked.items()},
        }
    )


REPORT = docx(
    f"<p><t>The report</t></p>{drawn('scan.png', 5_000_000)}{drawn('icon.png', 400_000)}"
    f"{drawn('plan.emf', 5_000_000)}<object>{drawn('preview.png', 5_000_000)}</object>",
    {
        "oleObject1.bin": ("oleObject", written({"CONTENTS": BILL})),
        "oleObject2.bin": ("oleObject", written(packaged(b"notes.txt", b"A heron"))),
        "oleObject3.bin": ("oleObject", written({"Equation Native": b"x"})),
        "oleObject4.bin": ("oleObject", written({"CONTENTS": BILL})[:600]),
        "oleObject5.bin": ("oleObject", written(packaged(b"id_rsa", b"x"))),
        "Sheet.xlsx": ("package", WORKBOOK),
        "chunk.html": ("aFChunk", "<p>An egret"),
        **dict.fromkeys(["scan.png", "icon.png", "preview.png", "plan.emf"], ("image", SCAN)),
    },
)


def test_each_object_and_picture_of_a_docx_is_read_or_counted(docs):
    texts, _ = members_of(write(docs / "a.docx", REPORT))
    reasons = left_out_of(docs / "a.docx")
    assert set(texts) == {None, "chunk.html", "oleObject1.pdf", "notes.txt", "Sheet.xlsx"}
    expected = {"oleObject3": "equation", "oleObject4": "damaged", "id_rsa": "secret", "scan.png": "OCR has yet"}
    expected |= {"icon.png": "an icon", "preview.png": "a preview", "plan.emf": "a drawing"}
    assert set(reasons) == set(expected)
    assert all(words in reasons[name] for name, words in expected.items())


def test_a_document_with_members_is_searched_listed_and_saved(app, docs, tmp_path):
    attached = "/Names<</EmbeddedFiles<</Names[(a.txt) 7 0 R]>>>>"
    objects = "7 0 obj<</F(a.txt)/EF<</F 8 0 R>>>>endobj 8 0 obj<</Length 5>>stream\notter\nendstream endobj"
    write(docs / "form.pdf", pdf(["A form"], "", attached, objects))
    write(docs / "report.docx", REPORT)
    app.index(docs)
    api = app.api()
    names = {item.name for item in api.items().items}
    assert names == {"form.pdf", "a.txt", "report.docx", "oleObject1.pdf", "notes.txt", "Sheet.xlsx", "scan.png"}
    assert not app.keyword("icon")

    def saved_for(words):
        return api.save(api.search(words, mode="keyword").hits[0], tmp_path / "out").read_bytes()

    assert [saved_for(words) for words in ("plumber", "otter", "canvas", "egret")] == [BILL, b"otter", SCAN, REPORT]
    assert api.read(docs / "report.docx", member="notes.txt").text.strip() == "A heron"
    assert "plumber" not in api.read(docs / "report.docx", page=1).text
    assert "otter" in api.read(docs / "form.pdf", member="a.txt").text


def test_what_an_attachment_holds_is_no_attachment_of_its_message(app, docs):
    inner = docx("<p><t>Hello</t></p>", {"Sheet.xlsx": ("package", WORKBOOK)})
    app.index(write(docs / "a.eml", message("Plans", "Attached.\n", attached={"a.docx": inner})))
    assert [item.attachments for item in app.api().items(query="type:eml").items] == [("a.docx",)]


def test_a_slides_picture_is_named_by_its_slide_and_its_masters_is_not_read(docs):
    deck = {
        "_rels/.rels": relations(officeDocument="p.xml"),
        "p.xml": '<p xmlns:r="r"><sldIdLst><sldId r:id="s.xml"/></sldIdLst></p>',
        "_rels/p.xml.rels": links({"s.xml": "slide", "m.xml": "slideMaster"}),
        "s.xml": f"<sld>{drawn('a.png', 5_000_000)}</sld>",
        "m.xml": f"<sld>{drawn('b.png', 5_000_000)}</sld>",
        "_rels/s.xml.rels": links({"a.png": "image"}),
        "_rels/m.xml.rels": links({"b.png": "image", "a.png": "image"}),
        "a.png": SCAN,
        "b.png": SCAN,
    }
    reasons = left_out_of(write(docs / "a.pptx", zipped(deck)))
    assert {name: "logo" in why for name, why in reasons.items()} == {"slide 1/a.png": False, "b.png": True}


def test_opendocument(docs):
    def content(inside):
        return f'<o:document xmlns:o="o"><o:body><o:text>{inside}</o:text></o:body></o:document>'

    frames = (
        '<o:frame><o:object href="./Object 1"/><o:image href="./ObjectReplacements/Object 1"/></o:frame>'
        '<o:frame width="9cm" height="1cm"><o:image href="Pictures/a.png"/></o:frame>'
        '<o:frame width="1cm" height="1cm"><o:image href="Pictures/b.png"/></o:frame>'
        '<o:frame><o:object-ole href="./Object 2"/></o:frame>'
    )
    files = {
        "content.xml": content(frames),
        "Object 1/content.xml": content("<o:p>A heron</o:p>"),
        "Object 2": written({"CONTENTS": BILL}),
        **dict.fromkeys(["ObjectReplacements/Object 1", "Pictures/a.png", "Pictures/b.png"], SCAN),
    }
    texts, _ = members_of(write(docs / "a.odt", zipped(files)))
    assert texts == {"Object 1.odt": "A heron\n", "Object 2.pdf": "A plumber\n"}
    assert {name for name, why in left_out_of(docs / "a.odt").items() if "logo" not in why} == {"a.png"}


def test_a_doc_has_its_objects_and_pictures(docs):
    streams = streams_of((DATA / "rich/rich.doc").read_bytes())
    record = b"\x00\x6e\x1e\xf0" + struct.pack("<I", 17 + len(SCAN)) + bytes(17) + SCAN
    pool = {"_1": streams_of((DATA / "rich/rich.xls").read_bytes()), "_2": packaged(b"a.txt", b"An otter")}
    texts, reasons = members_of(write(docs / "a.doc", written({**streams, "ObjectPool": pool, "Data": record})))
    assert texts["object1.xls"] == members_of(DATA / "rich/rich.xls")[0][None]
    assert texts["a.txt"] == "An otter\n"
    assert list(reasons) == ["image1.png"]


def test_a_damaged_object_of_a_ppt_costs_only_itself_and_a_bomb_is_refused(monkeypatch):
    def record(data):
        return struct.pack("<HHI4x", 0x10, 0x1011, len(data) + 4) + data

    monkeypatch.setattr("hare_cli.system.limits.PACKAGE_BYTES", 100_000)
    objects = [b"junk", zlib.compress(written({"CONTENTS": BILL})), zlib.compress(bytes(200_000))]
    damaged, bill, rest = embedded.in_binary(written({"PowerPoint Document": b"".join(map(record, objects))}))
    assert bill.open().read() == BILL
    for member, reason in ((damaged, "damaged"), (rest, "too large")):
        with pytest.raises(Skip, match=reason):
            member.open()


def test_rich_text(docs):
    inner = written({"CONTENTS": BILL})
    ole = struct.pack("<8xI2s8xI", 2, b"x\0", len(inner)) + inner
    source = rf"{{\rtf1 Hello{{\object{{\*\objdata {ole.hex()}}}}}{{\pict{{\*\blipuid 0a}}\pngblip {SCAN.hex()}}}}}"
    texts, reasons = members_of(write(docs / "a.rtf", source))
    assert texts == {None: "Hello\n", "object1.pdf": "A plumber\n"}
    assert list(reasons) == ["image2.png"]


def test_a_compound_file_is_read_back_as_it_was_written():
    tree = {"empty": b"", "large": bytes(range(256)) * 65_000, "folder": {f"{n}": b"x" * n for n in range(1, 5000, 99)}}
    assert streams_of(io.BytesIO(written(tree))) == tree
