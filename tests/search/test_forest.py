import numpy as np
import pytest

from hare_cli.search.forest import Forest, StoredForest
from hare_cli.search.weights import weights_for


def test_each_step_down_a_tree_is_put_down_to_the_feature_that_it_tested():
    # The root tests `a`. Its right child tests how far `b` is below its best.
    stored = StoredForest(
        features=["a", "b"],
        relative=["b"],
        depth=2,
        roots=[0],
        column=[0, 0, 2, 0, 0],
        threshold=[0.5, 0, -0.1, 0, 0],
        left=[1, 1, 3, 3, 4],
        right=[2, 1, 4, 3, 4],
        value=[1, 0, 3, 2, 7],
    )
    values = np.array([[0.5, 0.9], [0.6, 0.9], [0.6, 0.3]])
    assert Forest(stored).points(values, values.max(0)).tolist() == [[-1, 0], [2, 4], [2, -1]]


@pytest.mark.parametrize(("engine", "mode"), [("hare-mini", "hybrid"), ("hare-small", "hybrid"), ("", "keyword")])
def test_the_points_of_the_shipped_trees_add_up_to_their_leaves(engine, mode):
    weights = weights_for(engine, mode, model_can_read=True)
    trees = weights.trees
    values = np.random.default_rng(0).random((20, len(trees.features)))
    best = values.max(0)

    def score(row):
        inputs = [*row, *((row - best)[trees.features.index(name)] for name in trees.relative)]
        total = 0
        for root in trees.roots:
            node = root
            while trees.left[node] != node:
                node = trees.left[node] if inputs[trees.column[node]] <= trees.threshold[node] else trees.right[node]
            total += trees.value[node] - trees.value[root]
        return total

    np.testing.assert_allclose(weights.forest.points(values, best).sum(1), list(map(score, values)), atol=1e-9)
