"""Word, OpenDocument text and slides, RTF and EPUB, by xberg."""

from collections.abc import Iterator

from .common import check_archive, read_by_xberg, without_images
from .results import Part, Place


def parts(data: bytes, extension: str) -> Iterator[Part]:
    if extension != "rtf":
        check_archive(data)
    document = read_by_xberg(data, extension)
    if extension == "docx" and document.pages:  # The other formats' pages omit text.
        yield from (Part(without_images(page.content), Place(page=page.page_number)) for page in document.pages)
    else:
        yield Part(without_images(document.content))
