"""Reads the text in a picture, with RapidOCR's two models: one finds the lines, and the other reads each.

A JPEG is first looked at as a thumbnail, and passed over if that shows no text. A page on which a third of the lines
can't be read is `illegible`, and keeps what could be. A sign of a word or two in an unknown script passes for `no
text`.
"""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rapidocr
from numpy.typing import NDArray
from PIL import Image, ImageChops

from hare_cli.system.process import lower_priority

from ..formats.hyphens import mended
from ..formats.results import Sort
from .reading_order import Line, in_order
from .steps import Recognised

Box = NDArray[np.float32]  # [4 corners, clockwise from the top left; x and y]

# These are the longer side of a picture, in pixels, at each stage.
_THUMBNAIL_SIDE = 480
_GLANCE_SIDE = 320
_CLOSER_SIDE = 896
_READING_SIDE = 2400

# Finding lines costs by the area, in pixels.
_FINDING_AREA = 1.6e6  # for a page
_MOST_AREA = 8.3e6  # that of a 4K screen
_WHOLE_AREA = 2.2e6  # A larger picture is looked through in bands: all at once, a 4K screen takes over 3 GB.
_BAND_AREA = 1e6
_OVERLAP = 64  # pixels, between bands
_COARSER = 5  # A headline's letters can be too large to be found, so it looks again at so many times fewer pixels.

_FLAT_SHARE = 0.3  # A picture with more than this in one exact colour is like a screenshot.
_TILES = 40  # along a photograph's longer side
_PRINTED_SHARE = 0.05  # If this many of the tiles look like print, a window on them is looked at closely.
_WINDOW_SHARE = 0.2  # of the photograph's longer side
_WINDOW_SIDE = 320  # pixels
_GLANCED_LINES = 3  # More lines than this in a thumbnail are taken for text without being read.

_MARGIN = 0.15  # of a line's height, above and below. Where letters fill the strip, the model drops spaces.
_STRIP_HEIGHT = 96  # pixels; twice what the reading model takes
_TRIED_LINES = 4  # This many are read to find which way up a page is.
_LEAST_LETTERS = 4
_LONG_LINE = 5  # times its height. Twigs and ripples seldom pass for two such lines.
_LEAST_DENSITY = 0.6  # characters for each height of a line's length. Chinese has about one, and English two.

# These are levels of the reading model's confidence in a line.
_CERTAIN = 0.97
_SURE = 0.9
_LIKELY = 0.7


class _ReadLine(NamedTuple):
    box: Box
    text: str
    confidence: float


def read(picture: Callable[[int], Image.Image], sort: Sort) -> Recognised:
    """Return the text in a picture.

    `picture(side)` draws it with about that many pixels, or more, on its longer side.
    `sort` is "page" for a scan, "photograph", or "drawing" for any other picture. All but a page first get a cheap
    test for text. There is none if that fails, or if too few letters are read with confidence.
    """
    picture = _reusing(picture)
    if sort != "page" and not _may_have_text(picture, sort):
        return Recognised("")
    image = picture(_READING_SIDE)
    area = _finding_area(image, sort)
    boxes = _find(image, area)
    turns = _quarter_turns(image, boxes) if boxes else 0
    if turns:  # Lines are found best upright.
        image = image.rotate(-90 * turns, expand=True)
        boxes = _find(image, area)
    # Very large letters are found only at a smaller scale, so look again for lines that were missed.
    boxes += _apart_from(boxes, _find(image, area / _COARSER))
    lines = [_ReadLine(box, *_read_line(image, box)) for box in boxes]
    is_illegible = _is_illegible(lines)
    least = _SURE if is_illegible else _LIKELY  # There a doubtful line is one of letters that only look alike.
    lines = [line for line in lines if line.confidence >= least and line.text]
    # In a script that the model doesn't know, it makes out a letter here and there.
    sure_text = "".join(line.text for line in lines if line.confidence >= _SURE)
    if len(list(filter(str.isalnum, sure_text))) < _LEAST_LETTERS:
        return Recognised("", is_illegible)
    return Recognised(mended([in_order(_levelled(lines))])[0], is_illegible)


def _is_illegible(lines: list[_ReadLine]) -> bool:
    """Say whether a good part of a picture's long lines gave doubtful letters, or far too few for their length."""
    read_lengths: list[float] = []
    unread_lengths: list[float] = []
    for line in lines:
        width, height = _sides(line.box)
        length = width / max(1, height)
        if length >= _LONG_LINE:
            is_read = line.confidence >= _SURE and len(line.text) >= _LEAST_DENSITY * length
            (read_lengths if is_read else unread_lengths).append(length)
    return len(unread_lengths) > 1 and 2 * sum(unread_lengths) > sum(read_lengths)


def _reusing(picture: Callable[[int], Image.Image]) -> Callable[[int], Image.Image]:
    """Wrap `picture`, so that it draws again only if more pixels are wanted than the last drawing may have."""
    image: Image.Image | None = None
    good_for_side = 0

    def draw(side: int) -> Image.Image:
        """Return the last drawing if it is good for `side` pixels on the longer side, and otherwise draw anew."""
        nonlocal image, good_for_side
        if image is None or side > good_for_side:
            image = picture(side)
            good_for_side = max(side, *image.size)
        return image

    return draw


def _finding_area(image: Image.Image, sort: Sort) -> float:
    """Return the number of pixels at which to look for lines. A picture that is longer than a page gets more."""
    area = _FINDING_AREA * max(1, max(image.size) / min(image.size) / 1.4)
    if sort == "drawing":  # A screen's letters are small, so it isn't shrunk.
        area = max(area, image.width * image.height)
    return min(_MOST_AREA, area)


def _levelled(lines: list[_ReadLine]) -> list[Line]:
    """Return the lines' edges as they would be if the page weren't skewed."""
    along = np.sum([line.box[1] - line.box[0] for line in lines], axis=0)
    angle = math.atan2(along[1], along[0])
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    return [Line(line.text, *(line.box @ turn).min(0), *(line.box @ turn).max(0)) for line in lines]


def _may_have_text(picture: Callable[[int], Image.Image], sort: Sort) -> bool:
    """Say cheaply whether a picture is worth reading, by looking for lines in a thumbnail.

    Small print doesn't show in a thumbnail, so a photograph is first searched for what looks like printed paper.
    `picture(side)` draws it with about that many pixels on its longer side. `sort` is "photograph", or "drawing" for
    any other picture. One that is flat, with much of it in one exact colour, is probably a screenshot.
    """
    image = picture(_THUMBNAIL_SIDE)
    colours = image.resize((96, 96), Image.Resampling.NEAREST).getcolors(96 * 96) or []
    is_flat = max(count for count, _ in colours) > _FLAT_SHARE * 96 * 96
    if sort == "drawing":
        return is_flat or _shows_words(image, _CLOSER_SIDE)
    printed = _printed_tiles(image)
    if printed.mean() >= _PRINTED_SHARE and _shows_print(picture(_CLOSER_SIDE), printed):
        return True
    return _shows_words(picture(_CLOSER_SIDE), _CLOSER_SIDE) if is_flat else _shows_words(image, _GLANCE_SIDE)


def _shows_print(image: Image.Image, printed: NDArray[np.bool_]) -> bool:
    """Say whether there are lines, either way round, in a window on the middle of the `printed` tiles.

    `printed` is a grid over the photograph, which is true where it looks like printed paper. The lines are lines of
    text, and are looked for both upright and sideways.
    """
    row, column = np.median(np.argwhere(printed) + 1, axis=0)
    rows, columns = printed.shape
    middle = np.array([column / (columns + 1), row / (rows + 1)]) * image.size  # x and y, in pixels
    reach = _WINDOW_SHARE * max(image.size) / 2
    left, top = np.maximum(middle - reach, 0).tolist()
    right, bottom = np.minimum(middle + reach, image.size).tolist()
    window = image.crop((left, top, right, bottom))
    return any(_long_lines(turned, _WINDOW_SIDE) for turned in (window, window.rotate(90, expand=True)))


def _long_lines(image: Image.Image, side: int) -> list[Box]:
    """Find the lines that are over twice as long as they are high, at about `side` pixels on the longer side."""
    return [box for box in _find(image, 0.75 * side**2) if max(_sides(box)) > 2 * min(_sides(box))]


def _shows_words(image: Image.Image, side: int) -> bool:
    """Say whether the picture has many lines, or one that reads as a word. Twigs and ripples can pass for a few."""
    boxes = _long_lines(image, side)
    if len(boxes) > _GLANCED_LINES:
        return True
    lines = (_read_line(image, box) for box in boxes)
    return any(len(text) >= _LEAST_LETTERS and score >= _LIKELY for text, score in lines)


def _printed_tiles(image: Image.Image) -> NDArray[np.bool_]:
    """Find which tiles look like print on paper: pale, flecked, and as light as their neighbours.

    The picture is divided into a grid of small tiles. The result has one value for each square of four neighbouring
    tiles, so its shape is [rows - 1, columns - 1].
    """
    columns, rows = (max(2, round(_TILES * side / max(image.size))) for side in image.size)
    pixels = np.asarray(image.resize((12 * columns, 12 * rows), Image.Resampling.BOX).convert("HSV"), np.float32)
    tiles = pixels.reshape(rows, 12, columns, 12, 3).transpose(4, 0, 2, 1, 3)
    _, saturation, value = tiles.reshape(3, rows, columns, -1)  # each [rows, columns, a tile's pixels]
    light = value.max(2)
    is_pale = (saturation.mean(2) < 120) & (light > 110) & (value.mean(2) > 0.7 * light)
    light = np.where(is_pale & (value.std(2) > 0.025 * light), light, np.nan)
    # A square of four tiles counts if all are flecked paper of nearly the same lightness.
    squares = np.stack([light[1:, 1:], light[:-1, 1:], light[1:, :-1], light[:-1, :-1]])
    return np.asarray(np.ptp(squares, axis=0) < 0.05 * squares[0])


def _find(image: Image.Image, area: float) -> list[Box]:
    """Find the lines, with the picture scaled to about `area` pixels. Their boxes are in the picture's own pixels."""
    scale = min(2.0, math.sqrt(area / (image.width * image.height)))
    width, height = (max(32, round(side * scale / 32) * 32) for side in image.size)  # The model wants 32s.
    scaled = image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2).convert("RGB")
    # A large picture is searched in overlapping horizontal bands, to bound the model's memory.
    band = height if width * height <= _WHOLE_AREA else max(32, int(_BAND_AREA / width) // 32 * 32)
    found: list[Box] = []
    for start in range(0, height, band):
        top = max(0, start - _OVERLAP)
        bottom = min(height, start + band + _OVERLAP)
        boxes = _find_in(scaled.crop((0, top, width, bottom))) + np.array([0, top])
        found += _apart_from(found, [box for box in boxes if start - 16 <= box[:, 1].mean() < start + band + 16])
    return [(box * np.divide(image.size, (width, height))).astype(np.float32) for box in found]


def _find_in(image: Image.Image) -> NDArray[Any]:
    """Run the model that finds lines of text, and return their boxes as [lines, 4 corners, x and y].

    Blank margins are cut off first, since it misses a lone line in a wide, empty space. A blank image has no boxes.
    """
    filled = ImageChops.difference(image, Image.new("RGB", image.size, image.getpixel((0, 0)))).getbbox()
    if not filled:
        return np.zeros((0, 4, 2))
    corner = np.maximum(0, np.array(filled[:2]) // 32 * 32 - 32)
    end = np.minimum(image.size, np.array(filled[2:]) // 32 * 32 + 64)
    boxes = _engine()(image.crop((*corner.tolist(), *end.tolist())), use_det=True, use_rec=False).boxes
    return np.zeros((0, 4, 2)) if boxes is None else np.asarray(boxes + corner)


def _apart_from(boxes: list[Box], others: list[Box]) -> list[Box]:
    """Return those of `others` that lie over none of `boxes`."""

    def holds_middle(outer: Box, inner: Box) -> bool:
        """Say whether the middle of `inner` is inside `outer`, which is so if it is on the inner side of each edge."""
        edges = np.roll(outer, -1, 0) - outer
        towards = inner.mean(0) - outer
        return bool((edges[:, 0] * towards[:, 1] >= edges[:, 1] * towards[:, 0]).all())

    return [other for other in others if not any(holds_middle(other, box) or holds_middle(box, other) for box in boxes)]


def _sides(box: Box) -> tuple[float, float]:
    """Return a box's width and height."""
    return float(np.linalg.norm(box[1] - box[0])), float(np.linalg.norm(box[3] - box[0]))


def _quarter_turns(image: Image.Image, boxes: list[Box]) -> int:
    """Count the quarter turns clockwise that set the page upright, which is how its longest lines read best."""
    longest = sorted(boxes, key=lambda box: -max(_sides(box)))[:_TRIED_LINES]
    is_sideways = sum(height - width for width, height in map(_sides, boxes)) > 0
    scores = {}
    possible_turns = (1, 3) if is_sideways else (0, 2)
    for turns in possible_turns:
        scores[turns] = np.mean([_read_line(image, np.roll(box, turns, 0))[1] for box in longest])
        if scores[turns] >= _SURE:
            break
    return max(scores, key=lambda turns: scores[turns])


def _read_line(image: Image.Image, box: Box) -> tuple[str, float]:
    """Return a line's text, and the model's confidence in it.

    It is read with a margin, and if that leaves doubt, without. A blurred line's box is loose already, and a margin
    then takes in its neighbours.
    """
    margin = _MARGIN * (box[3] - box[0])
    wider = np.clip(box + np.array([-margin, -margin, margin, margin]), 0, image.size).astype(np.float32)
    text, confidence = _read_strip(image, wider)
    if confidence >= _CERTAIN:
        return text, confidence
    return max((text, confidence), _read_strip(image, box), key=lambda reading: reading[1])


def _read_strip(image: Image.Image, box: Box) -> tuple[str, float]:
    """Cut a box out as a level strip, and run the reading model on it."""
    box_width, box_height = _sides(box)
    scale = min(1, _STRIP_HEIGHT / max(1, box_height))
    width = max(1, round(box_width * scale))
    height = max(1, round(box_height * scale))
    if width > 200 * height:  # It is a ruled line.
        return "", 0.0
    corners = box[[0, 3, 2, 1]].ravel().tolist()
    strip = image.transform((width, height), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    found = _engine()(strip.convert("RGB"), use_det=False, use_rec=True)
    return (found.txts[0].strip(), found.scores[0]) if found.txts else ("", 0.0)


@cache
def _engine() -> Any:
    """Load the models, and lower this process's priority. RapidOCR would look online unless given their paths."""
    lower_priority()
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": 1 << 16,
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )
