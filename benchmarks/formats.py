"""The cost of mailboxes, archives and OCR, and of refusing what is past a limit."""

import base64
import bz2
import difflib
import io
import mailbox as standard_mailbox
import os
import random
import re
import resource
import struct
import subprocess
import textwrap
import threading
import time
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import common
import numpy as np
from common import documents, emptied, megabytes_of, report, seconds, using, write_files
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from hare_cli.api import Hsearch
from hare_cli.system import limits

FONTS = ["LiberationSerif-Regular.ttf", "LiberationSans-Regular.ttf", "DejaVuSansMono.ttf"]
PHOTOGRAPHS = 2000


def _texts(data, megabytes, length):
    for text in documents(data, megabytes):
        yield from (text[start : start + length] for start in range(0, len(text), length))


def _message(number, text, attached=b""):
    head = (
        f"From a@example.org Tue Mar  3 09:00:00 2026\nFrom: Ann <a@example.org>\nSubject: Number {number}\n"
        "Date: 3 Mar 2026 09:00 +0000\nContent-Type: multipart/mixed; boundary=B\n\n--B\n"
        "Content-Type: text/plain; charset=utf-8\n\n"
    )
    attachment = b"\n--B\nContent-Type: video/mp4; name=a.mp4\nContent-Transfer-Encoding: base64\n\n" + attached
    return (head + re.sub("(?m)^From ", ">From ", text)).encode() + (attachment if attached else b"") + b"\n--B--\n\n"


def _children(pid):
    return [child for tasks in Path(f"/proc/{pid}/task").glob("*/children") for child in tasks.read_text().split()]


def _read(path, work, then=lambda changes: ()):
    """Figures for reading it until keywords find all of it. A watch says when that is, and then starts to encode."""
    with using(emptied(work / "home")) as client:
        client.index(write_files(work / "warm", ["Warm up."]))
        pid, changes = client.status().resident_pid, iter(client.watch(path))
        taken = seconds(next, changes)
        memory = f"peak {megabytes_of(pid):.0f} MB, and the worker's {max(map(megabytes_of, _children(pid))):.0f} MB"
        return taken, (f"{client.status().counts.chunks:,} passages", memory, *then(changes))


def mailbox(data, work):
    """Messages of 2.5 KB of text. One in twenty has a video of 330 KB."""
    video, path = base64.encodebytes(random.Random(0).randbytes(330_000)), emptied(work / "mail") / "Inbox.mbox"

    def append(changes):
        def one(number):
            with path.open("ab") as file:
                file.write(_message(number, "The walrus has eaten the tulips."))
            assert next(changes).files_resumed

        taken = sorted(seconds(one, number) for number in range(5))
        return [f"an appended message is in after {taken[2]:.2f} s, and at most {taken[-1]:.2f} s"]

    def parse():
        for message in standard_mailbox.mbox(path, create=False):
            for part in message.walk():
                part.get_payload(decode=True)

    for megabytes in (250, 1000):
        with path.open("wb") as file:
            for number, text in enumerate(_texts(data, 100, 2500)):
                file.write(_message(number, text, video * (number % 20 == 0)))
                if file.tell() > megabytes * 10**6:
                    break
        size, peer = path.stat().st_size, seconds(parse)
        taken, figures = _read(path, work, append)
        ratio = f"{taken / peer:.1f} x Python's mailbox merely parsing it"
        report(f"An mbox of {size / 1e6:.0f} MB and {number + 1:,} messages", f"{taken:.0f} s", ratio, *figures)
    path.unlink()


def archive(data, work):
    """Members of 1 KB of text, against the same files in folders."""
    texts, path = list(_texts(data, 52, 1000))[:50_000], emptied(work / "packed") / "a.zip"
    for count in (12_500, 50_000):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for n, text in enumerate(texts[:count]):
                packed.writestr(f"{n // 100}/{n}.txt", text)
        with using(emptied(work / "home")) as client:
            client.index(write_files(work / "warm", ["Warm up."]))
            peer = seconds(next, iter(client.watch(write_files(work / "loose", texts[:count]))))
        taken, figures = _read(path, work)
        report(f"A zip of {count:,} members", f"{taken:.0f} s", f"{taken / peer:.1f} x the loose files", *figures)


def _page(words, font):
    """A4 at 200 dots an inch, in 11 points."""
    page, face = Image.new("L", (1654, 2339), 255), ImageFont.truetype(font, 30)
    lines = textwrap.wrap(" ".join(words), int(1350 / face.getlength("the quiet man") * 12), break_on_hyphens=False)[
        :46
    ]
    ImageDraw.Draw(page).multiline_text((150, 150), "\n".join(lines), 0, face, spacing=15)
    return page, " ".join(lines)


def _worn(page, rng):
    """As from a poor scanner: askew, blurred, at 120 dots an inch, grey and speckled."""
    page = page.rotate(rng.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=255).filter(ImageFilter.GaussianBlur(1))
    pixels = np.asarray(page.resize((992, 1403))) * 0.7 + 50 + rng.normal(0, 14, (1403, 992))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _cpu_seconds(folder, work, settings=""):
    """Of a whole `hsearch index` in a new home, with its workers."""
    (work / "config.toml").write_text(settings)
    environment = {
        **os.environ,
        "HSEARCH_HOME": str(emptied(work / "home")),
        "HSEARCH_CONFIG": str(work / "config.toml"),
    }
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([common.HSEARCH, "index", folder, "--no-daemon"], env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def scans(data, work):
    """A word is right if it has the same letters and digits, in its place. It needs the fonts in FONTS."""
    rng = np.random.default_rng(0)
    texts = [text.split() for text in _texts(data, 30, 4500) if text.isascii() and text.count(". ") > 20][::37][:9]
    pages = [_page(words, FONTS[n % len(FONTS)]) for n, words in enumerate(texts)]
    for kind, wear in (("clean", lambda page: page), ("worn", lambda page: _worn(page, rng))):
        folder = emptied(work / "scans")
        for n, (page, _) in enumerate(pages):
            wear(page).save(folder / f"{n}.pdf", quality=60)
        without = _cpu_seconds(folder, work, "ocr = false")
        each, right, total = (_cpu_seconds(folder, work) - without) / len(pages), 0, 0
        client = Hsearch(work / "home", resident=False)
        for n, (_, text) in enumerate(pages):
            wanted, read = (
                re.findall(r"[A-Za-z0-9]+", version)
                for version in (text, client.read(folder / f"{n}.pdf", 1, 400).text)
            )
            right += sum(run.size for run in difflib.SequenceMatcher(None, wanted, read, False).get_matching_blocks())
            total += len(wanted)
        report(
            f"{len(pages)} {kind} pages", f"{each:.1f} CPU seconds a page", f"{right / total:.1%} of {total:,} words"
        )


def photographs(data, work):
    """The data folder's JPEGs, made into a phone's 12 megapixels with its grain, and repeated with other bytes."""
    rng, folder, taken = np.random.default_rng(0), emptied(work / "photographs"), []
    for path in sorted(data.rglob("*.jpg")):
        pixels = np.asarray(Image.open(path).convert("RGB").resize((4032, 3024))) + rng.normal(0, 3, (3024, 4032, 1))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=92)
        taken.append(file.getvalue())
    if not taken:
        print(f"photographs: {data} has no .jpg files, so this is left out")
        return
    for n in range(PHOTOGRAPHS):
        (folder / f"IMG_{n:04}.jpg").write_bytes(taken[n % len(taken)] + b"%d" % n)
    without, size = _cpu_seconds(folder, work, "ocr = false"), sum(map(len, taken)) / len(taken) / 1e6
    added = _cpu_seconds(folder, work) - without
    read = Hsearch(work / "home", resident=False).status().counts.files
    what = f"{PHOTOGRAPHS:,} photographs of {size:.1f} MB, from {len(taken)} pictures"
    report(what, f"{without:.0f} CPU seconds without OCR, which adds {added:.0f}", f"{read} had text")
    emptied(folder)


def _past_limits():
    def packed(members):
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members:
                archive.writestr(name, content)
        return file.getvalue()

    def passage(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    megabyte, deep = bz2.compress(b"word\n" * 200_000), b"word"
    wide = packed([("a.txt", b"a\n" * 150_000_000)])
    for _ in range(5):
        wide = packed((f"{n}.zip", wide) for n in range(16))
    for _ in range(50):
        deep = packed([("a.zip", deep)])
    header = passage(b"IHDR", struct.pack(">IIBBBBB", 100_000, 100_000, 1, 0, 0, 0, 0))
    return {
        "100 GB of text.bz2": megabyte * 100_000,
        "300 TB in five levels.zip": wide,
        "50 levels.zip": deep,
        "600,000 members.zip": packed((str(n), "") for n in range(600_000)),
        "10 gigapixels.png": b"\x89PNG\r\n\x1a\n" + header + passage(b"IDAT", zlib.compress(bytes(10**6))),
        "300 MB of XML.docx": packed([("word/document.xml", b"<a/>" * 75_000_000)]),
    }


def refusals(data, work):
    """Each under a cap of two minutes, and of the worker's own on memory."""
    for name, content in _past_limits().items():
        (path := emptied(work / "bad") / name).write_bytes(content)
        with using(emptied(work / "home")) as client:
            client.index(write_files(work / "warm", ["Warm up."]))
            pid = client.status().resident_pid
            (cap := threading.Timer(limits.EXTRACTION_SECONDS, client.stop)).start()
            start, before = time.perf_counter(), megabytes_of(pid)
            client.index(path)
            taken, most = time.perf_counter() - start, megabytes_of(pid) - before
            cap.cancel()
            with suppress(ValueError):
                most = max(most, *map(megabytes_of, _children(pid)), 0)
            why = client.status_of(path).skipped_paths[-1]
            report(name, f"{taken:.1f} s", f"{most:.0f} MB", f"{why.reason}: {why.detail}")


if __name__ == "__main__":
    common.main(__doc__, [mailbox, archive, scans, photographs, refusals], f"{common.CORPUS_HELP}; or one of JPEGs")
