"""Reads the text in a picture, with RapidOCR's two models: one finds the lines, and the other reads each."""

import math
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import rapidocr
from numpy.typing import NDArray
from PIL import Image, ImageChops

from ..formats.hyphens import mended
from ..formats.results import Sort
from .reading_order import Line, in_order

Box = NDArray[np.float32]  # [4 corners, clockwise from the top left; x and y]

_THUMBNAIL_SIDE, _GLANCE_SIDE, _CLOSER_SIDE, _READING_SIDE = 480, 320, 896, 2400  # pixels
_FINDING_AREA, _MOST_AREA = 1.6e6, 8.3e6  # of a page, and of a 4K screen. Finding lines costs by the area.
# A larger picture is looked through in bands: all at once, a 4K screen takes over 3 GB.
_WHOLE_AREA, _BAND_AREA, _OVERLAP = 2.2e6, 1e6, 64
_COARSER = 5  # A headline's letters can be too large to be found, so it looks again at so many times fewer pixels.
_FLAT_SHARE = 0.3  # of a picture in one exact colour
_TILES, _PRINTED_SHARE = 40, 0.05  # along a photograph's longer side; and of them all
_WINDOW_SHARE, _WINDOW_SIDE = 0.2, 320  # of the photograph's side, and in pixels
_MARGIN = 0.15  # of a line's height, above and below. Where letters fill the strip, the model drops spaces.
_STRIP_HEIGHT = 96  # pixels; twice what the reading model takes
_GLANCED_LINES, _TRIED_LINES = 3, 4
_CERTAIN, _SURE, _LIKELY = 0.97, 0.9, 0.7  # the reader's confidence in a line
_LEAST_LETTERS = 4


def read(picture: Callable[[int], Image.Image], sort: Sort) -> str:
    """`picture` gives one whose longer side has about that many pixels, or more."""
    if sort != "page" and not _may_have_text(picture, sort):
        return ""
    image = picture(_READING_SIDE)
    area = _FINDING_AREA * max(1, max(image.size) / min(image.size) / 1.4)
    area = min(_MOST_AREA, max(area, image.width * image.height * (sort == "drawing")))  # A screen's letters are small.
    if (boxes := _find(image, area)) and (turns := _quarter_turns(image, boxes)):
        boxes = _find(image := image.rotate(-90 * turns, expand=True), area)  # Lines are found best upright.
    boxes += _apart_from(boxes, _find(image, area / _COARSER))
    found = [(box, *_read_line(image, box)) for box in boxes]
    found = [(box, text, score) for box, text, score in found if score >= _LIKELY and text]
    # In a script that the model doesn't know, it makes out a letter here and there.
    if sum(sum(map(str.isalnum, text)) for _, text, score in found if score >= _SURE) < _LEAST_LETTERS:
        return ""
    along = np.sum([box[1] - box[0] for box, _, _ in found], axis=0)
    angle = math.atan2(along[1], along[0])
    upright = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    lines = [Line(text, *(box @ upright).min(0), *(box @ upright).max(0)) for box, text, _ in found]
    return mended([in_order(lines)])[0]


def _may_have_text(picture: Callable[[int], Image.Image], sort: Sort) -> bool:
    """The cheap test looks for lines in a thumbnail. Small print doesn't show there, so it first looks for paper."""
    image = picture(_THUMBNAIL_SIDE)
    colours = image.resize((96, 96), Image.Resampling.NEAREST).getcolors(96 * 96) or []
    is_flat = max(count for count, _ in colours) > _FLAT_SHARE * 96 * 96  # as a screenshot is
    if sort == "drawing":
        return is_flat or _shows_words(image, _CLOSER_SIDE)
    if (printed := _printed_tiles(image)).mean() >= _PRINTED_SHARE and _shows_print(picture(_CLOSER_SIDE), printed):
        return True
    return _shows_words(picture(_CLOSER_SIDE), _CLOSER_SIDE) if is_flat else _shows_words(image, _GLANCE_SIDE)


def _shows_print(image: Image.Image, printed: NDArray[np.bool_]) -> bool:
    """Whether there are lines, either way round, in the middle of those tiles."""
    middle = np.median(np.argwhere(printed) + 1, axis=0)[::-1] / (np.array(printed.shape[::-1]) + 1) * image.size
    reach = _WINDOW_SHARE * max(image.size) / 2
    window = image.crop((*np.maximum(middle - reach, 0).tolist(), *np.minimum(middle + reach, image.size).tolist()))
    return any(_long_lines(own, _WINDOW_SIDE) for own in (window, window.rotate(90, expand=True)))


def _long_lines(image: Image.Image, side: int) -> list[Box]:
    return [box for box in _find(image, 0.75 * side**2) if max(_sides(box)) > 2 * min(_sides(box))]


def _shows_words(image: Image.Image, side: int) -> bool:
    """Twigs and ripples can pass for a few lines, but not for words."""
    if len(boxes := _long_lines(image, side)) > _GLANCED_LINES:
        return True
    lines = (_read_line(image, box) for box in boxes)
    return any(len(text) >= _LEAST_LETTERS and score >= _LIKELY for text, score in lines)


def _printed_tiles(image: Image.Image) -> NDArray[np.bool_]:
    """Which of its tiles look like print on paper: pale, flecked, and as light as their neighbours."""
    columns, rows = (max(2, round(_TILES * side / max(image.size))) for side in image.size)
    pixels = np.asarray(image.resize((12 * columns, 12 * rows), Image.Resampling.BOX).convert("HSV"), np.float32)
    _, saturation, value = (
        pixels.reshape(rows, 12, columns, 12, 3).transpose(4, 0, 2, 1, 3).reshape(3, rows, columns, -1)
    )
    light = value.max(2)
    is_pale = (saturation.mean(2) < 120) & (light > 110) & (value.mean(2) > 0.7 * light)
    light = np.where(is_pale & (value.std(2) > 0.025 * light), light, np.nan)
    squares = np.stack([light[1:, 1:], light[:-1, 1:], light[1:, :-1], light[:-1, :-1]])
    return np.asarray(np.ptp(squares, axis=0) < 0.05 * squares[0])


def _find(image: Image.Image, area: float) -> list[Box]:
    """The lines, as seen with the picture shrunk to that many pixels."""
    scale = min(2.0, math.sqrt(area / (image.width * image.height)))
    size = [max(32, round(side * scale / 32) * 32) for side in image.size]
    small = image.resize((size[0], size[1]), Image.Resampling.BILINEAR, reducing_gap=2).convert("RGB")
    step = size[1] if size[0] * size[1] <= _WHOLE_AREA else max(32, int(_BAND_AREA / size[0]) // 32 * 32)
    found: list[Box] = []
    for start in range(0, size[1], step):
        top = max(0, start - _OVERLAP)
        boxes = _find_in(small.crop((0, top, size[0], min(size[1], start + step + _OVERLAP)))) + np.array([0, top])
        found += _apart_from(found, [box for box in boxes if start - 16 <= box[:, 1].mean() < start + step + 16])
    return [(box * np.divide(image.size, size)).astype(np.float32) for box in found]


def _find_in(image: Image.Image) -> NDArray[Any]:
    """Without its blank margins: the model misses a lone line in a wide, empty space."""
    filled = ImageChops.difference(image, Image.new("RGB", image.size, image.getpixel((0, 0)))).getbbox()
    if not filled:
        return np.zeros((0, 4, 2))
    corner = np.maximum(0, np.array(filled[:2]) // 32 * 32 - 32)
    end = np.minimum(image.size, np.array(filled[2:]) // 32 * 32 + 64)
    boxes = _engine()(image.crop((*corner.tolist(), *end.tolist())), use_det=True, use_rec=False).boxes
    return np.zeros((0, 4, 2)) if boxes is None else np.asarray(boxes + corner)


def _apart_from(boxes: list[Box], others: list[Box]) -> list[Box]:
    """Those of the others that lie over none of these."""

    def holds_middle(outer: Box, inner: Box) -> bool:
        edges, towards = np.roll(outer, -1, 0) - outer, inner.mean(0) - outer
        return bool((edges[:, 0] * towards[:, 1] >= edges[:, 1] * towards[:, 0]).all())

    return [own for own in others if not any(holds_middle(own, box) or holds_middle(box, own) for box in boxes)]


def _sides(box: Box) -> tuple[float, float]:
    return float(np.linalg.norm(box[1] - box[0])), float(np.linalg.norm(box[3] - box[0]))


def _quarter_turns(image: Image.Image, boxes: list[Box]) -> int:
    """A page can be scanned any way up. Its longest lines read best the right way."""
    longest = sorted(boxes, key=lambda box: -max(_sides(box)))[:_TRIED_LINES]
    first = int(sum(_sides(box)[1] - _sides(box)[0] for box in boxes) > 0)
    scores = {}
    for turns in (first, first + 2):
        scores[turns] = np.mean([_read_line(image, np.roll(box, turns, 0))[1] for box in longest])
        if scores[turns] >= _SURE:
            break
    return max(scores, key=scores.__getitem__)


def _read_line(image: Image.Image, box: Box) -> tuple[str, float]:
    """With a margin first. A blurred line's box is loose already, and a margin then takes in its neighbours."""
    margin = _MARGIN * (box[3] - box[0])
    wider = np.clip(box + np.array([-margin, -margin, margin, margin]), 0, image.size).astype(np.float32)
    if (first := _read_strip(image, wider))[1] >= _CERTAIN:
        return first
    return max(first, _read_strip(image, box), key=lambda read: read[1])


def _read_strip(image: Image.Image, box: Box) -> tuple[str, float]:
    width, height = (max(1, round(side * min(1, _STRIP_HEIGHT / max(1, _sides(box)[1])))) for side in _sides(box))
    if width > 200 * height:  # a rule
        return "", 0.0
    corners = box[[0, 3, 2, 1]].ravel().tolist()
    strip = image.transform((width, height), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    found = _engine()(strip.convert("RGB"), use_det=False, use_rec=True)
    return (found.txts[0].strip(), found.scores[0]) if found.txts else ("", 0.0)


@cache
def _engine() -> Any:
    """It is given its models' paths, or it would look for them online."""
    os.nice(10)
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
