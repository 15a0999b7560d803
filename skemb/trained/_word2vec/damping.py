"""Merge the changes of a long round, without correcting twice what several copies have corrected.

It is the rule of the threads' `Replicas`, for each main direction alone. A row settles fastest
along the main directions of the rows that it is multiplied with. One factor for a whole row would
either overshoot there, or slow all the other directions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skemb.vectors._dense_rows import add_rows

N_COMMON = 4096  # words, which stand for all as partners
_N_STIFF = 8
_LEAST_CURVATURE = 1e-6
_BLOCK_ROWS = 512  # whose temporaries stay in the cache


class Change(NamedTuple):
    """Of some rows of one matrix, in order."""

    rows: np.ndarray
    values: np.ndarray
    steps: np.ndarray  # for each row, the sum of the rates that have moved it


class Stiffness(NamedTuple):
    directions: np.ndarray  # (n_components, n_stiff)
    curvatures: np.ndarray  # along each of those, and last the mean along all the others

    @classmethod
    def of(cls, partners: np.ndarray, frequencies: np.ndarray) -> Stiffness:
        """From the first rows of the other matrix, and how often a step meets each."""
        shares = (frequencies / frequencies.sum()).astype(np.float32)
        variances, directions = np.linalg.eigh((partners.T * shares @ partners).astype(float))
        soft = variances[:-_N_STIFF].mean() if len(variances) > _N_STIFF else 0
        curvatures = np.append(variances[-_N_STIFF:], soft).clip(_LEAST_CURVATURE)
        return cls(directions[:, -_N_STIFF:].astype(np.float32), curvatures.astype(np.float32))

    def merged(self, changes: Sequence[Change]) -> Change:
        """Together they go as far as one copy would have come with all of their steps."""
        rows = np.unique(np.concatenate([change.rows for change in changes]))
        values = np.zeros((len(rows), len(self.directions)), np.float32)
        steps = np.zeros(len(rows), np.float32)
        settled_apart = np.zeros((len(rows), len(self.curvatures)), np.float32)
        for change in changes:
            places = rows.searchsorted(change.rows)
            add_rows(values, places, change.values)
            steps[places] += change.steps
            settled_apart[places] += self._share_settled(change.steps)
        factors = self._share_settled(steps) / settled_apart
        for start in range(0, len(rows), _BLOCK_ROWS):
            block, own = values[start : start + _BLOCK_ROWS], factors[start : start + _BLOCK_ROWS]
            along = block @ self.directions * (own[:, :-1] - own[:, -1:])
            block *= own[:, -1:]
            block += along @ self.directions.T
        return Change(rows, values, steps)

    def _share_settled(self, steps: np.ndarray) -> np.ndarray:
        return -np.expm1(-np.outer(steps, self.curvatures))
