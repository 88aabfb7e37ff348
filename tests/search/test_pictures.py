"""Pictures are found by what is written in their metadata, and on request by what they show."""

import os
import shutil
from datetime import datetime

import numpy as np
import pillow_heif
import pytest
import torch
from files_of import picture, saved
from PIL import ExifTags, Image, ImageDraw
from screen_driver import browsing, in_the_loop
from support import GARDEN, App, names, write
from transformers import SiglipTextModel

from hare_cli.api import Like
from hare_cli.engines import sight
from hare_cli.engines.protocol import PICTURE_WIDTH
from hare_cli.search.pictures.wanted import subject_if_asked_for
from hare_cli.system.settings import Settings

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag>
<rdf:li>lighthouse</rdf:li><rdf:li>Zoë</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def app(home, models):
    return App(home, models, Settings(fresh_seconds=0, close_reading=False, ocr=False))


def shape(kind, colour, size=300):
    image = Image.new("RGB", (400, 400), "white")
    low, high = 200 - size // 2, 200 + size // 2
    if kind == "circle":
        ImageDraw.Draw(image).ellipse((low, low, high, high), colour)
    else:
        ImageDraw.Draw(image).polygon([(200, low), (low, high), (high, high)], colour)
    return image


def exif(caption="", taken="", model=""):
    data = Image.Exif()
    data[ExifTags.Base.ImageDescription] = caption
    data[ExifTags.Base.Model] = model
    data.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    data.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "homestead"
    return data.tobytes()


def with_iptc(jpeg, caption):
    field = b"\x1c\x02\x78" + len(caption).to_bytes(2) + caption
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(field).to_bytes(4) + field
    return jpeg[:2] + b"\xff\xed" + (len(segment) + 2).to_bytes(2) + segment + jpeg[2:]


def test_captions_keywords_dates_and_cameras_are_found_with_no_model_of_sight(app, docs, monkeypatch):
    monkeypatch.setattr("hare_cli.search.pictures.seen.sight_folder", lambda say: pytest.fail("it isn't wanted"))
    blank = shape("circle", "grey")
    write(docs / "a.jpg", saved("JPEG", blank, exif=exif("Our dog on the beach", "2019:07:04 10:00:00", "Pixel 3")))
    write(docs / "b.webp", saved("WEBP", blank, xmp=XMP.encode()))
    write(docs / "c.jpg", with_iptc(saved("JPEG", blank), "Crème brûlée".encode("cp1252")))
    write(docs / "d.jpg", saved("JPEG", blank, exif=exif("OLYMPUS DIGITAL CAMERA", "0000:00:00 00:00:00")))
    write(docs / "vet.txt", "The dog is due for its injections.\n")
    app.index(docs)
    assert names(app.query("photos of the dog"))[0] == "a.jpg"
    assert any("--pictures" in note for note in app.notes)
    found = [names(app.keyword(word)) for word in ("pixel", "lighthouse", "zoë", "brûlée", "olympus", "homestead")]
    assert found == [["a.jpg"], ["b.webp"], ["b.webp"], ["c.jpg"], [], []]
    assert names(app.keyword("dog", since=datetime(2020, 1, 1).timestamp())) == ["vet.txt"]
    assert names(app.keyword("dog", until=datetime(2020, 1, 1).timestamp())) == ["a.jpg"]


def test_a_heic_picture_gives_its_caption_and_its_print(home, models, docs):
    app = App(home, models)
    pillow_heif.from_pillow(picture("The lease ends in March")).save(docs / "a.heic", exif=exif("For the landlord"))
    app.index(docs)
    assert [names(app.keyword(word)) for word in ("lease", "landlord")] == [["a.heic"], ["a.heic"]]


@pytest.mark.parametrize(("name", "format"), [("a.jpg", "JPEG"), ("a.heic", "HEIF")])
def test_a_picture_that_is_cut_short_is_said_to_be(home, models, docs, name, format):
    pillow_heif.register_heif_opener()
    whole = saved(format, picture("The lease ends in March"), exif=exif("For the landlord"))
    app = App(home, models)
    app.index(write(docs / name, whole[:-300]).parent)
    status = str(app.status(docs / name))
    assert "it is cut short" in status
    assert "page 1" not in status


def test_pictures_are_found_by_what_they_show(app, docs, monkeypatch):
    red = write(docs / "1.jpg", saved("JPEG", shape("circle", "red")))
    write(docs / "2.png", saved("PNG", shape("triangle", "blue")))
    write(docs / "3.jpg", saved("JPEG", shape("circle", "red", size=220))[:-300])  # This one is cut short.
    write(docs / "garden.txt", GARDEN)
    write(docs / "logo.txt", "Our new logo is a blue triangle.\n")
    app.index(docs, pictures=True)
    assert app.status()["pictures_seen"] == 3

    picture_first, document = app.query("a photo of a blue triangle", limit=2)
    assert (names([picture_first, document]), picture_first["seen"]) == (["2.png", "logo.txt"], True)
    assert names(app.query("blue triangle"))[0] == "logo.txt"
    assert not [hit for hit in app.query("photo of a giraffe") if hit.get("seen") and not hit.get("weak")]
    assert os.path.basename(app.api().search(Like(str(red))).hits[0].location.path) == "3.jpg"

    with monkeypatch.context() as patch:
        patch.setattr("hare_cli.search.pictures.seen.description_vector", lambda *_: pytest.fail("it isn't wanted"))
        for query in ("when should I water the roses", "tulip bulbs", "how do tides work?"):
            assert not any(hit.get("seen") for hit in app.query(query))

    with monkeypatch.context() as patch:
        patch.setattr("hare_cli.ingest.tasks.looking.vector_of", lambda *_: pytest.fail("it has been seen"))
        (docs / "2.png").rename(docs / "4.png")
        shutil.copy(red, docs / "copy.jpg")
        app.index()
    assert names(app.query("picture of a blue triangle"))[0] == "4.png"

    write(docs / "4.png", saved("PNG", shape("triangle", "green")))
    assert "4.png" not in names(app.query("picture of a blue triangle"))
    app.read_text(docs)
    app.query("picture of a green triangle")
    assert "1 of the pictures still wait" in app.notes[-1]
    app.index(docs, pictures=False)
    assert not any(hit.get("seen") for hit in app.query("picture of a red circle"))


def test_a_picture_that_is_not_asked_for_must_fit_well_to_pass_a_weak_document(app, docs, monkeypatch):
    write(docs / "1.jpg", saved("JPEG", shape("circle", "red")))
    write(docs / "garden.txt", GARDEN)
    vector = np.eye(PICTURE_WIDTH, dtype=np.float32)[0]  # This test sets the cosines, and needs no model.
    monkeypatch.setattr("hare_cli.ingest.tasks.looking.vector_of", lambda *_: vector)
    app.index(docs, pictures=True)

    def hits_at(cosine, query="solar eclipse"):
        monkeypatch.setattr("hare_cli.search.pictures.seen.description_vector", lambda *_: cosine * vector)
        return [(hit.get("seen", False), hit["weak"]) for hit in app.query(query)]

    assert hits_at(0.14)[0] == (True, False)
    assert hits_at(0.12)[:2] == [(False, True), (True, True)]
    assert not any(is_seen for is_seen, _ in hits_at(0.1))
    assert hits_at(0.1, "photo of a solar eclipse")[0] == (True, False)


def test_a_description_gets_the_vector_that_transformers_gives():
    folder = sight.sight_folder(print)
    ids = sight._tokenizer(folder).encode("a photo of two dogs").ids
    with torch.inference_mode():
        tokens = torch.tensor([ids + [1] * (64 - len(ids))])
        expected = SiglipTextModel.from_pretrained(folder)(tokens).pooler_output[0].numpy()
    ours = sight.description_vector(folder, "A photo of two dogs!")
    np.testing.assert_allclose(ours, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("photos of the dog", "the dog"),
        ("dog photos", "dog"),
        ("show me the picture where Anna holds a fish", "Anna holds a fish"),
        ("image of a bridge", "a bridge"),
        ("docker image", None),
        ("how do I resize photos", None),
        ("the big picture for next year's budget", None),
        ("photo.jpg", None),
    ],
)
def test_a_query_says_whether_it_wants_a_picture(query, subject):
    assert subject_if_asked_for(query) == subject


@in_the_loop
async def test_browse_draws_the_picture(app, docs, monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")
    write(docs / "a.jpg", saved("JPEG", shape("circle", "red"), exif=exif("The setting sun")))
    app.index(docs)
    async with browsing(app, text="sun") as user:
        await user.sees("▀▀▀▀▀▀", "The setting sun")
