"""Makes small files of many formats, and reads one without an index."""

import io
import itertools
import struct
import tarfile
import zipfile
from email.message import EmailMessage

from PIL import Image, ImageDraw, ImageFont

from hare_cli.files.opened import OpenFile
from hare_cli.text.extraction.messages import Piece, SkippedMember
from hare_cli.text.source import TOP, Source


def text_of(path):
    with OpenFile(str(path)) as file:
        return "".join(block.text for block in Source(file, "file").blocks())


def members_of(path):
    """Each member's text, and why each other is left out."""
    texts, reasons = {}, {}
    with OpenFile(str(path)) as file:
        for event in Source(file, "file").events(TOP):
            if isinstance(event, Piece) and not event.place.unread:
                texts[event.place.member] = texts.get(event.place.member, "") + event.text
            elif isinstance(event, SkippedMember):
                reasons[event.member] = event.refusal.reason
    return texts, reasons


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members, compression=""):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(_bytes(content))
            archive.addfile(info, io.BytesIO(_bytes(content)))
    return data.getvalue()


def relations(**targets):
    """An Office file's list of them. Each one's id is its kind."""
    links = (f'<Relationship Id="{kind}" Type="http://x/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(links)}</Relationships>"


def message(subject, body, date="3 Mar 2026 09:00 +0000", attached=None, **options):
    mail = EmailMessage()
    mail["Subject"], mail["From"], mail["To"], mail["Date"] = subject, "Ann Lee <a@x.org>", "Bo Diaz <b@x.org>", date
    mail.set_content(body, **options)
    for name, content in (attached or {}).items():
        mail.add_attachment(_bytes(content), "application", "octet-stream", filename=name)
    return bytes(mail)


def mbox(*messages):
    return b"".join(b"From a@x.org Tue Mar  3 09:00:00 2026\n" + own + b"\n" for own in messages)


def pdf(lines, page="", catalogue="", objects=""):
    """Of one page, with these lines."""
    drawn = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    return pdf_of_pages([drawn], page, catalogue, objects + "\n").decode()


def pdf_of_pages(drawings, page="", catalogue="", objects="", title="", fonts=""):
    """Each drawing is a page's content, in the fonts F and B, which is bold.

    The pages are objects 100, 102 and so on. PDFium finds the objects without a table of them.
    """
    fonts += "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/StandardEncoding>>"
    fonts += "/B<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>"
    numbers = range(100, 100 + 2 * len(drawings), 2)
    for number, drawn in zip(numbers, drawings, strict=True):
        objects += (
            f"{number} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {number + 1} 0 R"
            f"/Resources<</Font<<{fonts}>>>>{page}>>endobj\n"
            f"{number + 1} 0 obj<</Length {len(drawn)}>>stream\n{drawn}\nendstream endobj\n"
        )
    kids = " ".join(f"{number} 0 R" for number in numbers)
    return (
        f"%PDF-1.7\n1 0 obj<</Type/Catalog/Pages 2 0 R{catalogue}>>endobj\n"
        f"2 0 obj<</Type/Pages/Kids[{kids}]/Count {len(drawings)}>>endobj\n99 0 obj<</Title({title})>>endobj\n"
        f"{objects}trailer<</Root 1 0 R/Info 99 0 R>>\n%%EOF"
    ).encode()


def picture(text, size=(700, 200), ground="white"):
    image = Image.new("RGB", size, ground)
    ImageDraw.Draw(image).multiline_text((30, 30), text, "black", ImageFont.load_default(28), spacing=12)
    return image


def saved(format, first, *rest, **options):
    first.save(data := io.BytesIO(), format, **({"save_all": True, "append_images": rest} if rest else {}), **options)
    return data.getvalue()


def compound(tree):
    """An OLE file of small streams, from nested dictionaries. It must come to under 64 KB."""
    end, none, entries, small, chain = 0xFFFFFFFE, 0xFFFFFFFF, [], b"", []

    def add(name, content):
        nonlocal small
        entries.append(entry := {"name": name, "kind": 1, "child": none, "next": none, "start": end, "size": 0})
        number = len(entries) - 1
        if isinstance(content, dict):
            children = [add(*pair) for pair in content.items()]
            entry["child"] = children[0]
            for child, following in itertools.pairwise(children):
                entries[child]["next"] = following
        else:
            entry |= {"kind": 2, "start": len(chain), "size": len(content)}
            small += content + bytes(-len(content) % 64)
            chain.extend([*range(len(chain) + 1, len(small) // 64), end])
        return number

    add("Root Entry", tree)
    entries[0] |= {"kind": 5, "start": 1, "size": len(small)}
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            own["name"].encode("utf-16-le"),
            *(2 * len(own["name"]) + 2, own["kind"], 1, none, own["next"], own["child"], own["start"], own["size"]),
        )
        for own in entries
    )
    table, starts, sectors = [0xFFFFFFFD], [], b""
    for part in (small, struct.pack(f"<{len(chain)}I", *chain), directory):
        starts.append(len(table))
        sectors += part + bytes(-len(part) % 512)
        table += [*range(len(table) + 1, len(sectors) // 512 + 1), end]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], end, 0, 0)
    return header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + sectors
