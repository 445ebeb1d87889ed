"""Where each variable's box goes. A place is a complex number, in inches."""

import numpy as np

MAX_ON_CIRCLE = 8
CELLS_PER_BOX = 1.7
CELL_SHAPE = 1.5  # width over height


def places(count: int, arrows: np.ndarray, side: float) -> np.ndarray:
    """Places for `count` boxes within a square `side` inches wide, with those that `arrows` join near by."""
    if count > MAX_ON_CIRCLE:
        return _on_grid(_by_distance(count, arrows), side)
    order = np.arange(count) if count <= 3 else np.argsort(np.angle(_by_distance(count, arrows)))
    start = np.pi if count == 2 else np.pi / 2 + np.pi / count * (count % 2 == 0)
    return min(side / 2 - 0.7, 3) * np.exp(1j * (start - 2 * np.pi * np.argsort(order) / count))


def _by_distance(count: int, arrows: np.ndarray) -> np.ndarray:
    """Points about the origin whose distances follow the number of arrows between them."""
    import networkx as nx

    graph = nx.empty_graph(count)
    graph.add_edges_from(arrows.tolist())
    distance = nx.floyd_warshall_numpy(graph)
    distance[np.isinf(distance)] = np.sqrt(count) / 2 + 1  # separate parts: near, but clear of each other
    points = nx.kamada_kawai_layout(graph, dist={node: dict(enumerate(distance[node])) for node in graph})
    return np.array([complex(*points[node]) for node in graph])


def _on_grid(wanted: np.ndarray, side: float) -> np.ndarray:
    """The nearest free cells of a brick wall, so that no two boxes overlap."""
    from scipy.optimize import linear_sum_assignment

    columns = int(np.ceil(np.sqrt(CELLS_PER_BOX * len(wanted) / CELL_SHAPE)))
    rows = int(np.ceil(CELLS_PER_BOX * len(wanted) / columns))
    row, column = np.divmod(np.arange(rows * columns), columns)
    cells = _filling_square(column + row % 2 / 2 + 1j * row)
    # Half way to their ranks, so that a few outlying boxes do not squeeze the rest into a corner.
    ranks = wanted.real.argsort().argsort() + 1j * wanted.imag.argsort().argsort()
    spread = (_filling_square(wanted) + _filling_square(ranks)) / 2
    chosen = linear_sum_assignment(abs(spread[:, None] - cells) ** 2)[1]
    return cells[chosen] * (side - 1.2)


def _filling_square(points: np.ndarray) -> np.ndarray:
    x, y = ((part - part.min()) / (np.ptp(part) or 1) - 0.5 for part in (points.real, points.imag))
    return x + 1j * y
