"""A compressed file that is cut short or damaged gives the text that it has."""

import bz2
import gzip
import io
import lzma
import random
import zlib

import pytest
from files_of import members_of, text_of, zipped
from support import prose, write

from hare_cli.files.compression import decompressed, zstd
from hare_cli.files.rotation import neighbours
from hare_cli.files.skip import Skip

TEXT = prose(0, 6000)
PACK = {"gz": gzip.compress, "bz2": lambda data: bz2.compress(data, 1), "xz": lzma.compress, "zst": zstd.compress}
PACKED = {suffix: pack(TEXT.encode()) for suffix, pack in PACK.items()}


@pytest.mark.parametrize("suffix", PACKED)
def test_one_that_is_cut_short_gives_its_start(docs, suffix):
    data = PACKED[suffix]
    text = text_of(write(docs / f"a.txt.{suffix}", data[: len(data) * 3 // 4]))
    assert len(TEXT) // 2 < len(text) < len(TEXT)
    assert text_of(write(docs / f"whole.txt.{suffix}", data)).startswith(text)


@pytest.mark.parametrize("suffix", PACKED)
def test_a_damaged_one_ends_at_the_same_byte_however_it_is_read(suffix):
    data = bytearray(PACKED[suffix])
    at = len(data) * 3 // 4
    data[at : at + 400] = b"\xff" * 400
    stream = decompressed(f"a.{suffix}", io.BytesIO(data))
    whole = stream.read()
    assert whole[: len(TEXT) // 2] == TEXT.encode()[: len(TEXT) // 2]
    assert stream.damage
    for start in random.Random(0).sample(range(len(whole)), 4):
        stream.seek(start)
        assert stream.read(999) + stream.read() == whole[start:]
    assert stream.seek(10 * len(TEXT)) == len(whole)


def test_a_short_one_keeps_what_comes_just_before_the_damage(docs):
    packer = zlib.compressobj(wbits=31)
    data = packer.compress(TEXT[:3000].encode()) + packer.flush(zlib.Z_FULL_FLUSH) + b"\xff" * 9
    assert text_of(write(docs / "a.txt.gz", data)).startswith(TEXT[:2950])


@pytest.mark.parametrize("data", [PACKED["gz"][:12], b"plain text\n"], ids=["cut", "misnamed"])
def test_one_that_gives_nothing_is_damaged(docs, data):
    with pytest.raises(Skip, match="damaged"):
        text_of(write(docs / "a.txt.gz", data))


def test_a_member_or_a_document_that_is_cut_short_counts_its_rest(docs):
    cut = PACKED["gz"][:2000]
    texts, reasons = members_of(write(docs / "a.zip", zipped({"a.txt.gz": cut, "b.txt.gz": cut[:12]})))
    assert texts["a.txt.gz"].startswith(TEXT[:3000])
    assert reasons == {"a.txt.gz/(the rest)": "damaged", "b.txt.gz": "damaged"}
    texts, reasons = members_of(write(docs / "a.html.gz", cut))
    assert (texts[None].split()[:99], reasons) == (TEXT.split()[:99], {"(the rest)": "damaged"})


def test_a_rotated_log_that_is_still_being_compressed_offers_no_new_text(docs):
    write(docs / "a.log.1.gz", PACKED["gz"][:2000])
    [file] = neighbours(str(docs / "a.log"), 0, 0)
    with file:
        assert file.size == 0
