"""Ridge regression of many columns at once on sparse rows."""

import numpy as np

from skemb._native.columns import count_ids, transposed
from skemb._native.rows import Rows
from skemb.vectors._dense_rows import multiply_all


def add_ridge_fit(
    table: np.ndarray,
    rows: Rows,
    targets: np.ndarray,
    penalty: float,
    n_steps: int,
    n_jobs: int | None,
) -> None:
    """Add to `table` a small change, such that ``rows @ change`` comes near `targets`.

    It takes a few steps of conjugate gradients, preconditioned by the diagonal. All the columns
    share their step sizes, since they share the matrix.
    """
    [used] = count_ids(rows.columns, rows.n_columns).nonzero()
    places = np.zeros(rows.n_columns, np.int32)
    places[used] = np.arange(len(used))
    forth = Rows(rows.values, places[rows.columns], rows.offsets, len(used))
    back = transposed(forth, n_jobs)
    squares = np.bincount(forth.columns, forth.values**2, len(used))
    preconditioner = (1 / (squares + penalty)).astype(np.float32)[:, None]

    residual = multiply_all(back, targets, n_jobs)
    change, direction = np.zeros_like(residual), np.zeros_like(residual)
    last_size = np.inf
    for _ in range(n_steps):
        scaled = residual * preconditioner
        size = float(np.vdot(residual, scaled))
        if size < 1e-12:
            break
        direction *= size / last_size
        direction += scaled
        image = multiply_all(back, multiply_all(forth, direction, n_jobs), n_jobs, out=scaled)
        image += penalty * direction
        step = size / float(np.vdot(direction, image))
        change += step * direction
        residual -= step * image
        last_size = size
    table[used] += change
