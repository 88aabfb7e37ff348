import io
import random

import pytest
from files_of import text_of
from support import append, assert_same_index, prose, write

from hare_cli.files import encoding
from hare_cli.files.skip import Skip

RUSSIAN = "Договор аренды квартиры заключён на один год. Арендатор обязуется вносить плату до пятого числа.\n"
POLISH = "Umowa najmu została podpisana wczoraj. Właściciel mieszkania zobowiązał się naprawić łazienkę.\n"
TEXTS = {
    "cp1251": RUSSIAN,
    "koi8-r": RUSSIAN,
    "cp866": RUSSIAN,
    "cp1250": POLISH,
    "iso8859-2": POLISH,
    "cp1253": "Η σύμβαση ενοικίασης υπογράφηκε χθες και ισχύει για ένα χρόνο από σήμερα.\n",
    "cp1254": "Kira sözleşmesi dün imzalandı ve bir yıl boyunca geçerli olacağı açıklandı.\n",
    "cp1255": "חוזה השכירות נחתם אתמול והוא תקף למשך שנה אחת מהיום.\n",
    "cp1256": "تم توقيع عقد الإيجار أمس وهو ساري المفعول لمدة سنة واحدة.\n",
    "cp874": "สัญญาเช่าบ้านลงนามเมื่อวานนี้และมีผลเป็นเวลาหนึ่งปี\n",
    "gb18030": "租房合同昨天已经签好了，有效期是一年。\n联通\n",  # The second line's bytes come close to UTF-8.
    "cp1252": "It costs £40 a month.\n",
}


@pytest.mark.parametrize("codec", TEXTS)
def test_code_pages(docs, codec):
    text = prose(0, 3).replace("é", "e") + TEXTS[codec]
    assert text_of(write(docs / "a.txt", text.encode(codec))) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-5"?>\n<a>Да</a>\n'),
        ("a.py", '# -*- coding: iso-8859-5 -*-\nyes = "Да"\n'),
        ("a.html", '<meta charset="iso-8859-5"><p>Да'),
    ],
)
def test_a_declared_charset_decides_where_there_is_too_little_to_tell_by(docs, name, text):
    assert "Да" in text_of(write(docs / name, text.encode("iso8859-5")))
    assert "Да" in text_of(write(docs / name, text))  # It was saved again, and the declaration is now wrong.


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"start caf\xe9\n" + "in Zürich\n".encode(), "start café\nin Zürich\n"),
        ("in Zürich ".encode() + b"\xff\n", "in Zürich \ufffd\n"),
        ("обрезано".encode()[:-1] + "\nдальше\n".encode(), "обрезан\ufffd\nдальше\n"),
        ("Zürich\n".encode() + RUSSIAN.encode("cp1251") + "東京\n".encode(), f"Zürich\n{RUSSIAN}東京\n"),
    ],
)
def test_a_line_that_is_not_utf8_costs_only_itself(docs, data, text):
    assert text_of(write(docs / "a.log", data)) == text


@pytest.mark.parametrize("hole", [1, 3, 512, 4097, 20_000])
def test_a_power_cut_leaves_a_log_readable(docs, hole):
    data = b"job 1 done\njob 2 sta" + bytes(hole) + b"recovering journal\n"
    assert text_of(write(docs / "a.log", data)) == "job 1 done\njob 2 sta recovering journal\n"


def test_a_hole_in_utf16(docs):
    data = "one café\n".encode("utf-16") + bytes(4096) + "two\n".encode("utf-16-le")
    assert text_of(write(docs / "a.log", data)) == "one café\ntwo\n"


@pytest.mark.parametrize(
    "data", [random.Random(0).randbytes(9000), b"\x7fELF\2\1\1" + bytes(99) + b"text\n", b"a\0b\0\0c\0\0\0d\n" * 50]
)
def test_other_files_with_nuls_are_binary(docs, data):
    with pytest.raises(Skip, match="binary"):
        text_of(write(docs / "a", data))


@pytest.mark.parametrize("seed", range(2))
def test_arrival_does_not_matter(app, docs, fresh, seed):
    rng = random.Random(seed)
    long = prose(seed, 40).replace("\n", " ").encode()
    lines = [RUSSIAN.encode("cp1251"), RUSSIAN.encode(), b"caf\xe9\n", bytes(700), long + b"\xe9 end\n", long + b"\n"]
    data = b"".join(rng.choices(lines, k=12))
    path = write(docs / "a.txt", "first\n")
    cuts = [0, *sorted(rng.sample(range(len(data)), 9))]
    for start, end in zip(cuts, [*cuts[1:], None], strict=True):
        append(path, data[start:end])
        app.index(docs)
    assert_same_index(app.snapshot(), fresh(docs))


def test_what_is_known_of_a_files_start_does_not_change_its_encoding(monkeypatch):
    monkeypatch.setattr(encoding, "WINDOW_BYTES", 101)  # so that blocks end inside characters
    data = RUSSIAN.encode() * 2 + RUSSIAN.encode("cp1251")
    known = 0
    for size in range(0, len(data), 7):
        known = encoding.detect(io.BytesIO(data), size, b"", utf8_bytes=known).utf8_bytes
    at_once = encoding.detect(io.BytesIO(data), len(data), b"")
    assert encoding.detect(io.BytesIO(data), len(data), b"", utf8_bytes=known) == at_once
    assert at_once == ("cp1251", 2 * len(RUSSIAN.encode()))


def test_a_short_chinese_line_that_is_also_valid_utf8_is_read_in_its_files_code_page():
    text = "目录\n房屋租赁合同自签订之日起生效，承租人应当在每月五日之前支付租金。\n"
    assert "目录".encode("gbk").decode() == "Ŀ¼"
    assert encoding.decode(text.encode("gbk")) == text


def test_a_pipe_is_read_in_its_code_page(app):
    [match] = app.filtered(b"ok\n" + RUSSIAN.encode("cp1251"), '"квартиры"', mode="keyword", judge="none")
    assert match["text"] in RUSSIAN
