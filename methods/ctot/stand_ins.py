"""Generated points that take the place of real rows in a fitted model, so that the model can be shared.

The rows are microaggregated: cut into cells of neighbours, of which only the means are kept. Gaussian noise then
restores the spread within each cell.
"""

import numpy as np

MIN_CELL = 10  # The fewest rows that one mean may stand for.


def stand_ins(rows: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Return a point drawn around the mean of each row's cell, or no points if the rows are too few."""
    if len(rows) < MIN_CELL:
        return rows[:0]
    cells = cells_of(rows)
    means = np.empty_like(rows)
    spreads = np.empty_like(rows)
    for members in cells:
        means[members] = rows[members].mean(axis=0)
        spreads[members] = rows[members].std(axis=0)
    standardised = np.divide(rows - means, spreads, out=np.zeros_like(rows), where=spreads > 0)
    noise = spreads * _noise_like(standardised, len(cells), generator)
    return (means + noise).astype(rows.dtype)


def _noise_like(residuals: np.ndarray, factors: int, generator: np.random.Generator) -> np.ndarray:
    """Return draws from a factor model of the residuals: their leading components, and each column's own remainder.

    With the whole covariance, the draws for a wide table would span just the space of its rows, and so betray them.
    """
    _, _, directions = np.linalg.svd(residuals, full_matrices=False)
    directions = directions[:factors]  # (factors, columns)
    scores = residuals @ directions.T  # (rows, factors)
    remainder = residuals - scores @ directions
    shared = generator.normal(0, scores.std(axis=0), scores.shape) @ directions
    return shared + generator.normal(0, remainder.std(axis=0), remainder.shape)


def cells_of(rows: np.ndarray) -> list[np.ndarray]:
    """Return each cell's row indices. Cells are halved along their most variable column while they are large enough."""
    if len(rows) < 2 * MIN_CELL:
        return [np.arange(len(rows))]
    column = rows.var(axis=0).argmax()
    halves = np.array_split(np.argsort(rows[:, column], kind="stable"), 2)
    return [half[members] for half in halves for members in cells_of(rows[half])]
