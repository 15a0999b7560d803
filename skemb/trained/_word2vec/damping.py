"""Scale the summed changes of a long round down where the copies each corrected the same error.

A row settles fastest along the main directions of the rows that it is multiplied with. One factor
for a whole row would either overshoot there, or slow all the other directions.
"""

from typing import NamedTuple

import numpy as np

from skemb.trained._word2vec.replicas import merge_factors

N_COMMON = 4096  # words, which stand for all as partners
_N_STIFF = 8
_BLOCK_ROWS = 1024


class Stiffness(NamedTuple):
    directions: np.ndarray  # (n_components, n_stiff)
    curvatures: np.ndarray  # along each of those, and last the mean along all the others

    @classmethod
    def of(cls, partners: np.ndarray, frequencies: np.ndarray) -> "Stiffness":
        """`partners` are the first rows of those that `frequencies` has."""
        weights = frequencies[: len(partners)]
        variances, directions = np.linalg.eigh(partners.T * (weights / weights.sum()) @ partners)
        soft = variances[:-_N_STIFF].mean() if len(variances) > _N_STIFF else 0
        stiff = np.ascontiguousarray(directions[:, -_N_STIFF:], np.float32)
        return cls(stiff, np.append(variances[-_N_STIFF:], soft))

    def damp_in_place(self, changes: np.ndarray, steps: np.ndarray, n_copies: int) -> None:
        """`steps` has, for each row, the sum of the rates that have moved it in one copy."""
        for start in range(0, len(changes), _BLOCK_ROWS):
            block = changes[start : start + _BLOCK_ROWS]
            settling = np.outer(steps[start : start + _BLOCK_ROWS], self.curvatures)
            factors = merge_factors(settling, n_copies)
            along = block @ self.directions * (factors[:, :-1] - factors[:, -1:])
            block *= factors[:, -1:]
            block += along @ self.directions.T
