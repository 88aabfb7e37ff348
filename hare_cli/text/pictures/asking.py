"""Has a worker decode a picture. If it can't, Skip is raised."""

import numpy as np

from hare_cli.engines.protocol import Vectors
from hare_cli.engines.sight import sight_folder
from hare_cli.engines.spec import Device
from hare_cli.files.opened import OpenFile
from hare_cli.system.job import Job
from hare_cli.types import Thumbnail

from ..extraction.pool import answer_to
from .messages import Looked, LookOrder, Shrunk, ThumbnailOrder


def fingerprint_of(picture: OpenFile) -> int:
    """Return a number by which a picture is known again. An edit changes all that follows it in a compressed one."""
    if picture.read(0, 2) not in (b"BM", b"II", b"MM"):
        return picture.sample(0, picture.size)
    return int.from_bytes(picture.hash_prefix(picture.size).digest()[:8], signed=True)


def vector_of(path: str, inode: int, device: Device, job: Job) -> Vectors:
    """Return the vector of what a picture shows. Raise NoModel if the model can't be had."""
    cluster = job.cluster
    order = LookOrder(path, inode, "" if cluster else sight_folder(job.say), device)
    return np.array(answer_to(order, Looked, job.check, is_heavy=True, cluster=cluster).vector, np.float32)


def thumbnail_of(path: str, inode: int, width: int, height: int) -> Thumbnail:
    return answer_to(ThumbnailOrder(path, inode, width, height), Shrunk, lambda: None).thumbnail
