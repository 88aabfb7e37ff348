"""Counts an index's files by type and by folder, to show what a search can be narrowed to."""

import os
from collections import Counter
from collections.abc import Collection

from hare_cli.files.paths import is_under, upwards
from hare_cli.store.catalogue import Catalogue
from hare_cli.types import Facets

from .filters.file_types import types_in

_MOST_FOLDERS = 5000


def facets_of(files: Catalogue, roots: Collection[str]) -> Facets:
    """Count the files of each type, and in each folder under the `roots`, which are the folders that were named."""
    folders = Counter[str]()
    for folder, count in Counter(os.path.dirname(record.path) for record in files.all()).items():
        folders.update({above: count for above in upwards(folder) if any(is_under(above, root) for root in roots)})
    return Facets(dict(types_in(files).most_common()), dict(folders.most_common(_MOST_FOLDERS)))
