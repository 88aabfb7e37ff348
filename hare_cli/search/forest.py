"""Small decision trees, which correct a weighted sum. One sum can't suit both a name and a paraphrase."""

import msgspec
import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


class StoredForest(msgspec.Struct, frozen=True):
    """The trees as benchmarks/fit.py saves them. The last five lists have an item for each node of every tree."""

    features: list[str]
    relative: list[str]  # The trees also see how far each of these is below its best value in the query.
    depth: int  # of the deepest tree
    roots: list[int]
    column: list[int]  # the input that the node tests, counting through `features` and then `relative`
    threshold: list[float]  # An input that is no higher goes left.
    left: list[int]  # A leaf's two children are itself.
    right: list[int]
    value: list[float]  # a leaf's points, or the mean of those below the node


class Forest:
    def __init__(self, stored: StoredForest) -> None:
        self.features = stored.features
        self.relative = [stored.features.index(name) for name in stored.relative]  # their places in `features`
        self._depth = stored.depth
        self._roots = np.array(stored.roots)
        self._column = np.array(stored.column)
        self._threshold = np.array(stored.threshold)
        self._children = np.array([stored.left, stored.right]).T.ravel()  # a node's left child, and then its right
        self._value = np.array(stored.value)
        self._feature = np.array([*range(len(self.features)), *self.relative])[self._column]  # that each node tests

    def points(self, values: Matrix, best: Matrix) -> Matrix:
        """Return the points that the trees give for each feature, from its values. Both are [candidate, feature].

        `best` has each feature's best value in the query. Each step down a tree changes the points that can be
        expected, and that change is put down to the feature that was tested. So the parts add up to the trees' score.
        """
        inputs = with_relative_columns(values, best, self.relative)
        rows = np.arange(len(values))[:, np.newaxis]
        nodes = np.broadcast_to(self._roots, (len(values), len(self._roots)))  # [candidate, tree]
        points = np.zeros(values.size)
        for _ in range(self._depth):
            goes_right = inputs[rows, self._column[nodes]] > self._threshold[nodes]
            children = self._children[2 * nodes + goes_right]
            changes = self._value[children] - self._value[nodes]
            cells = rows * len(self.features) + self._feature[nodes]
            points += np.bincount(cells.ravel(), changes.ravel(), minlength=values.size)
            nodes = children
        return points.reshape(values.shape)


def with_relative_columns(values: Matrix, best: Matrix, relative: list[int]) -> Matrix:
    """Add to the features' values, [candidate, feature], how far each of the `relative` ones is below its best."""
    return np.hstack([values, (values - best)[:, relative]])
