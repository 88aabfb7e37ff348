"""Builds small documents of Pages and Keynote, in IWA and in the XML of iWork '09."""

import struct

import cramjam
from files_of import zipped

SPACES = 'xmlns="http://developer.apple.com/namespaces/sf"'


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def fields(values):
    """Encode a message from its fields by their numbers. A list repeats its field, and a dictionary is a message."""
    encoded = b""
    for number, repeated in values.items():
        for value in repeated if isinstance(repeated, list) else [repeated]:
            if isinstance(value, int):
                encoded += varint(number << 3) + varint(value)
            else:
                data = fields(value) if isinstance(value, dict) else value
                data = data.encode() if isinstance(data, str) else data
                encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def stream_of(objects):
    """Encode objects, each of which is its type and its fields, by their ids."""
    stream = b""
    for id, (type, values) in objects.items():
        header = fields({1: id, 2: {1: type, 3: len(fields(values))}})
        stream += varint(len(header)) + header + fields(values)
    return stream


def iwa(stream):
    block = bytes(cramjam.snappy.compress_raw(stream))
    return b"\0" + len(block).to_bytes(3, "little") + block


def document(objects):
    return zipped({"Index/Document.iwa": iwa(stream_of(objects)), "preview.jpg": "x"})


def to(id):
    return {1: id}


def marks(*pairs):
    return {1: [{1: position, **({2: to(id)} if id else {})} for position, id in pairs]}


def cell(version, value, format):
    """Encode a cell in one version's layout. An int is the key of a text, and a float is a number."""
    is_text = isinstance(value, int)
    data = struct.pack("<I" if is_text else "<d", value)
    key = struct.pack("<I", format)
    if version >= 5:
        kind, flags = (3, 0x8) if is_text else (10, 0x4002)
        return struct.pack("<BB6xI", version, kind, flags) + data + key
    kind, flags = (3, 0x14) if is_text else (2, 0x24)
    header = struct.pack("<BBxxI" if version == 4 else "<BxBxI", version, kind, flags)
    return header + bytes(4 if version > 1 else 0) + key + data


def table(rows, version=5, format=None):
    """Return the objects of a table, whose id is 50. Its cells are texts, floats in the one format, or None."""
    texts = [value for row in rows for value in row if isinstance(value, str)]
    encoded = []
    for number, row in enumerate(rows):
        cells = b""
        offsets = b""
        for value in row:
            offsets += struct.pack("<H", 0xFFFF if value is None else len(cells))
            if value is not None:
                cells += cell(version, texts.index(value) + 1 if value in texts else value, 1)
        encoded.append({1: number, 6: cells, 7: offsets} if version >= 5 else {1: number, 3: cells, 4: offsets})
    return {
        50: (6000, {2: to(51)}),
        51: (6001, {4: {3: {1: {2: to(52)}}, 4: to(53), (22 if version >= 5 else 11): to(54)}}),
        52: (6002, {5: encoded}),
        53: (6005, {3: [{1: key, 3: text} for key, text in enumerate(texts, 1)]}),
        54: (6005, {3: {1: 1, 6: format or {}}}),
    }


# Each of these holds the table alone.
SHEET_OF_A_TABLE = {1: (1, {1: to(2)}), 2: (2, {1: "Costs", 2: to(50)})}
PAGE_OF_A_TABLE = {1: (10000, {20: to(2)}), 2: (10015, {1: to(50)})}
SLIDE_OF_A_TABLE = {1: (1, {2: to(2)}), 2: (2, {3: {2: to(3)}}), 3: (4, {2: to(4)}), 4: (5, {7: to(50)})}
HOLDERS = {"numbers": SHEET_OF_A_TABLE, "pages": PAGE_OF_A_TABLE, "keynote": SLIDE_OF_A_TABLE}

LETTER = {
    1: (10000, {4: to(2), 20: to(10)}),
    2: (
        2001,
        {
            1: 0,
            3: "🙂 Roof\nThe slates\x0e cost ten twenty.\nGutters\nThey leak.",
            5: marks((0, 3), (8, 4), (37, 5), (45, 4)),
            16: marks((18, 6)),
            22: marks((0, None), (25, 99), (29, None)),
            23: marks((45, 8)),
        },
    ),
    3: (2022, {1: {1: "Überschrift", 2: "text-11-paragraphstyle-Heading 1"}}),
    4: (2022, {1: {1: "Body"}}),
    5: (2022, {1: {3: to(14)}}),
    6: (2008, {2: to(7)}),
    7: (2001, {1: 2, 3: "\ufffc From Wales."}),
    8: (2013, {1: to(9)}),
    9: (3056, {1: "Ask the heron.", 4: to(9)}),
    10: (10015, {1: to(11)}),
    11: (2011, {2: to(12), 4: to(12)}),
    12: (2001, {3: "In a box"}),
    13: (2001, {1: 1, 3: "Top of each page"}),
    14: (2022, {1: {1: "Heading 2"}}),
    15: (2001, {3: "Lorem ipsum of the template"}),
}
TALK = {
    1: (1, {2: to(2)}),
    2: (2, {3: {2: [to(4), to(3)]}}),
    3: (4, {2: to(5)}),
    4: (4, {2: to(6)}),
    5: (5, {5: to(7), 7: [to(7), to(12)], 27: to(9), 17: to(15)}),
    6: (5, {}),
    7: (7, {1: {4: to(8)}}),
    8: (2001, {3: "Walrus sales"}),
    9: (15, {1: to(10)}),
    10: (2001, {1: 4, 3: "Remember the badger."}),
    12: (3008, {2: [to(13), to(12)]}),
    13: (2011, {4: to(14)}),
    14: (2001, {3: "Up by half"}),
    15: (5, {7: to(16)}),
    16: (2001, {3: "Title Text"}),
}


def _text(words):
    return f"<text-storage><text-body><p>{words}</p></text-body></text-storage>"


_CELLS = "".join(f'<t><ct s="{words}"/></t>' for words in ("Site", "Password", "bank", "otter"))
_TABLE = f'<tabular-model name="Logins"><grid numcols="2"><datasource>{_CELLS}</datasource></grid></tabular-model>'
OLD_LETTER = f"""<?xml version="1.0"?><document {SPACES}>
<section-prototypes>{_text("Lorem ipsum")}</section-prototypes>
<stylesheet><paragraphstyle name="Heading 1" ident="h"/><paragraphstyle parent-ident="h" ID="red"/></stylesheet>
<footers><footer>{_text("Foot<page-number>1</page-number>")}</footer></footers>
<annotations><annotation target="f">{_text("Ask the heron.")}</annotation></annotations>
<text-storage><attachments><attachment ID="a">{_TABLE}</attachment></attachments><text-body>
<p style="red">Roof<br/></p>
<p>The <annotation-field ID="f">slates</annotation-field> leak.<attachment-ref IDREF="a"/></p>
</text-body></text-storage></document>"""
OLD_TALK = f"""<presentation {SPACES}><theme-list>{_text("Title Text")}</theme-list><slide-list><slide/><slide>
<title-placeholder>{_text("Walrus sales")}</title-placeholder><page>{_text("Up by half")}</page>
<notes>{_text("Remember the badger.")}</notes></slide></slide-list></presentation>"""
OLD_SHEET = f"""<document {SPACES}><workspace-array><workspace workspace-name="Costs"><tabular-model name="Roof">
<grid numcols="3"><datasource><t ct="0"><ct s="Item"/></t><t><ct s="Due"/></t><t><ct s="Cost"/></t>
<pm ct="254"><menu-choices><t ID="a"><ct s="Tiles"/></t><t ID="b"><ct s="Slates"/></t></menu-choices>
<proxied-cell-ref IDREF="b"/></pm><d cell-date="276048000"/><f><fo fs="=SUM(A)"/><r><rn v="97.400000000000006"/></r></f>
<t ct="254"><ct s="Nails"/></t><n ct="2" v="3"/></datasource></grid></tabular-model></workspace></workspace-array>
</document>"""
