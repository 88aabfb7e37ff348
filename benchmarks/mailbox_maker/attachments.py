"""Makes the bytes of a small file in each format, from its texts and a reference that is its own."""

import io
import random
import textwrap
import zipfile
from xml.sax.saxutils import escape

from PIL import Image


def _pdf(pages, reference):
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        lines = [line.replace("(", r"\(").replace(")", r"\)") for line in [*textwrap.wrap(page, 80), reference]]
        stream = "BT /F1 11 Tf 15 TL 60 780 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        objects.append(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")

    # Each character becomes one byte, so lengths of text are offsets in the file.
    text = "%PDF-1.4\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + trailer).encode("cp1252")


SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"


def _relationships(kind, *targets):
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for number, target in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{entries}</Relationships>'


def _office_file(parts, relationships):
    """Zip up the parts, each a path with its content type and its XML. The first is the main one."""
    overrides = "".join(
        f'<Override PartName="/{path}" ContentType="application/vnd.openxmlformats-officedocument.{kind}+xml"/>'
        for path, kind, _ in parts
    )
    files = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{overrides}</Types>',
        "_rels/.rels": _relationships("officeDocument", parts[0][0]),
        **relationships,
        **{path: xml for path, _, xml in parts},
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, xml in files.items():
            archive.writestr(zipfile.ZipInfo(path), xml, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _docx(paragraphs, reference):
    body = "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in [*paragraphs, reference])
    xml = f'<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    return _office_file([("word/document.xml", "wordprocessingml.document.main", xml)], {})


def _xlsx(rows, reference):
    data = ""
    for number, row in enumerate([*rows, reference], 1):
        cells = "".join(
            f'<c r="{column}{number}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
            for column, value in zip("ABCDEFGH", row.split(","), strict=False)
        )
        data += f'<row r="{number}">{cells}</row>'
    names = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    book = f'<workbook {names}><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>'
    sheet = f"<worksheet {names}><sheetData>{data}</sheetData></worksheet>"
    return _office_file(
        [
            ("xl/workbook.xml", "spreadsheetml.sheet.main", book),
            ("xl/worksheets/sheet1.xml", "spreadsheetml.worksheet", sheet),
        ],
        {"xl/_rels/workbook.xml.rels": _relationships("worksheet", "worksheets/sheet1.xml")},
    )


def _pptx(slides, reference):
    """Slides with text alone: there is no master or theme, which a presentation program would want."""
    names = (
        f'xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{RELATIONS}"'
    )
    parts = []
    listed = ""
    for number, text in enumerate([*slides, reference], 1):
        shape = f"<p:sp><p:txBody><a:bodyPr/><a:p><a:r><a:t>{escape(text)}</a:t></a:r></a:p></p:txBody></p:sp>"
        xml = f"<p:sld {names}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>"
        parts.append((f"ppt/slides/slide{number}.xml", "presentationml.slide", xml))
        listed += f'<p:sldId id="{255 + number}" r:id="rId{number}"/>'
    main = f"<p:presentation {names}><p:sldIdLst>{listed}</p:sldIdLst></p:presentation>"
    targets = [path.removeprefix("ppt/") for path, _, _ in parts]
    return _office_file(
        [("ppt/presentation.xml", "presentationml.presentation.main", main), *parts],
        {"ppt/_rels/presentation.xml.rels": _relationships("slide", *targets)},
    )


def _csv(rows, reference):
    return "\n".join([*rows, reference + "," * rows[0].count(","), ""]).encode()


def _jpeg(texts, reference):
    """A blur of colours, with no text."""
    colours = Image.frombytes("RGB", (4, 3), random.Random(reference).randbytes(36))
    data = io.BytesIO()
    colours.resize((320, 240), Image.Resampling.BICUBIC).save(data, "JPEG")
    return data.getvalue()


WRITERS = {".pdf": _pdf, ".docx": _docx, ".xlsx": _xlsx, ".pptx": _pptx, ".csv": _csv, ".jpg": _jpeg}
