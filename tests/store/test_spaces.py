"""A row's set of vectors is stored whole, and a search sees every vector of it."""

from dataclasses import replace

import numpy as np
import pytest

from hare_cli.engines.protocol import WHOLE
from hare_cli.engines.spec import EngineError
from hare_cli.store import table as table_module
from hare_cli.store.rows import TO_RANK, Key, Row, from_arrow, to_arrow
from hare_cli.store.spaces import COLUMN_OF
from hare_cli.store.table import Table
from hare_cli.text.passages import Passage

WIDTH = 64


def random_rows(count, width=WIDTH):
    """Make rows with 0, 1, 2 and 3 vectors by turns. No two vectors have anything to do with each other."""
    random = np.random.default_rng(0)
    rows = []
    for number in range(count):
        vectors = random.standard_normal((number % 4, width), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        rows.append(Row(Key(1, number), Passage("text", 1, 1, None), number, {WHOLE: vectors} if number % 4 else {}))
    return rows


def table_of(rows, folder, width=WIDTH):
    Table.create(folder / "table", width)
    table = Table(folder / "table", width)
    table.upsert(to_arrow(rows, [], width, {1: "name"}), [])
    return table


def nearest_row(table, vector):
    version = table.at(table.latest())
    [row] = from_arrow(version.take(version.nearest(COLUMN_OF[WHOLE], vector, "", 1), TO_RANK))
    return row


@pytest.mark.parametrize(("is_indexed", "width"), [(False, 64), (True, 64), (True, 100)])
def test_each_vector_of_a_set_finds_its_row(tmp_path, monkeypatch, is_indexed, width):
    monkeypatch.setattr(table_module, "VECTOR_INDEX_ROWS", 300 if is_indexed else 301)
    rows = random_rows(400, width)
    table = table_of(rows, tmp_path, width)
    table.build_vector_index()
    assert bool(table.indexed_rows(COLUMN_OF[WHOLE])) == is_indexed  # Rows with no vector don't count.
    for row in rows[:12]:
        for vector in row.vectors.get(WHOLE, ()):
            found = nearest_row(table, vector)
            assert found.key == row.key
            np.testing.assert_allclose(found.vectors[WHOLE], row.vectors[WHOLE], atol=1e-3)


def test_an_indexed_table_can_lose_all_its_vectors_and_gain_others(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "VECTOR_INDEX_ROWS", 300)
    rows = random_rows(400)
    table = table_of(rows, tmp_path)
    table.build_vector_index()
    table.delete("true")
    table.compact(deleted_share=0)
    for row in rows[:3]:
        table.upsert(to_arrow([row], [], WIDTH, {1: "name"}), [])
        table.compact()
    assert nearest_row(table, rows[2].vectors[WHOLE][1]).key == rows[2].key


def test_an_index_takes_in_rows_that_get_their_vectors_later(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "VECTOR_INDEX_ROWS", 300)
    rows = random_rows(3000)
    waiting = [replace(row, vectors={}) for row in rows]
    table = table_of(waiting[:2000] + rows[2000:2400], tmp_path)
    table.build_vector_index()
    for batch in (waiting[2400:], waiting[2000:2400] + rows[:3], rows[2400:]):
        table.upsert(to_arrow(batch, [], WIDTH, {1: "name"}), [])
        table.compact()
    assert table.indexed_rows(COLUMN_OF[WHOLE]) == 3000
    for row in (rows[2], rows[2999]):
        assert nearest_row(table, row.vectors[WHOLE][1]).key == row.key


@pytest.mark.parametrize("width", [64, 100])
def test_lance_remembers_not_to_split_the_index(tmp_path, monkeypatch, width):
    monkeypatch.setattr(table_module, "VECTOR_INDEX_ROWS", 300)
    table = table_of(random_rows(400, width), tmp_path, width)
    table.build_vector_index()
    [index] = [index for index in table._table.list_indices() if index.name.startswith(COLUMN_OF[WHOLE])]
    assert index.index_details["target_partition_size"] > 10**7


def test_a_vector_that_is_not_finite_is_refused():
    row = random_rows(3)[2]
    row.vectors[WHOLE][1, 5] = np.nan
    with pytest.raises(EngineError, match="not finite"):
        to_arrow([row], [], WIDTH, {1: "name"})
