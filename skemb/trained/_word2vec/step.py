"""What the gradient steps of all the losses work on, and the arithmetic that they share."""

import math
from typing import Any, NamedTuple

import numpy as np

from skemb._native.codegen import do_not_unroll
from skemb._native.jit import inlined
from skemb._native.padding import padded_zeros
from skemb._native.simd import (
    LANES,
    SCORE_LANES,
    Tile,
    Vector,
    add_products,
    add_to,
    exponent,
    fma,
    lane_sums,
    load,
    load_score_pair,
    maximum,
    minimum,
    prefetch,
    prefetch_to_read,
    significand,
    store,
    zeros,
)

# All gradients of a step are taken at one point. With a whole wide window they overshoot when
# a document repeats one token.
MAX_INPUTS = 6
N_MEANS = MAX_INPUTS * MAX_INPUTS
AHEAD = 3  # positions between the prefetch of a row and its use
_SCORE_LIMIT = 16.0
_SIGNIFICANDS, _EXPONENTS = range(2)


class Workspace(NamedTuple):
    gradients: np.ndarray  # a row for each tile of targets, with SCORE_LANES for each input
    loss: np.ndarray  # two rows, which `summed_loss` reads
    means: np.ndarray  # (2 * N_MEANS, width): of CBOW's windows, and a spare row for each
    first_targets: np.ndarray  # (2, MAX_INPUTS): of each input now, and two steps on
    has_documents: bool  # without them, the next two are not read
    documents: np.ndarray  # (n_documents, width)
    owners: np.ndarray  # the document of each position
    learns: bool  # False freezes all but the documents
    sums_loss: bool


class Draws(NamedTuple):
    """The tokens that one job has kept, with everything random already drawn."""

    ids: np.ndarray  # for each position, its row of the input matrix
    words: np.ndarray  # and the word that is to be predicted, as `targets` numbers it
    rates: np.ndarray  # and its learning rate
    windows: np.ndarray  # (n_positions, 2): the start and the stop
    window: int  # the farthest reach
    phase: int  # as `draw_windows` takes it
    streams: np.ndarray  # bounds of stretches of positions, of which MAX_INPUTS go abreast
    targets: Any  # `Negatives`, `Paths` or `AllWords`; its type chooses the step
    workspace: Workspace


def new_workspace(
    documents: np.ndarray,
    owners: np.ndarray | None,
    n_tiles: int,
    *,
    learns: bool = True,
    sums_loss: bool = False,
) -> Workspace:
    """`documents` is padded. A model without them passes no rows, and no `owners`."""
    loss = padded_zeros(2, 2 * SCORE_LANES)
    loss[_SIGNIFICANDS] = 1
    return Workspace(
        padded_zeros(n_tiles, MAX_INPUTS * SCORE_LANES),
        loss,
        padded_zeros(2 * N_MEANS, documents.shape[1]),
        np.empty((2, MAX_INPUTS), np.int64),
        owners is not None,
        documents,
        np.empty(0, np.int32) if owners is None else owners,
        learns,
        sums_loss,
    )


def summed_loss(workspace: Workspace) -> float:
    significands, exponents = workspace.loss.astype(np.float64)
    return float(math.log(significands.prod()) + math.log(2) * exponents.sum())


@inlined
def add_to_loss(workspace: Workspace, loss: float) -> None:
    workspace.loss[_EXPONENTS, 0] += loss / math.log(2)


@inlined
def exp_minus(x: Vector) -> Vector:
    """exp(-x) as exp(-x / 32) ** 32; the sigmoid made from it is right to about 1e-5."""
    x = maximum(minimum(x, _SCORE_LIMIT), -_SCORE_LIMIT) * (-1 / 32)
    power = fma(x * x, fma(x, 1 / 6, 0.5), x + 1.0)
    for _ in range(5):
        power = power * power
    return power


@inlined
def pair_scores(
    matrix: np.ndarray, rows: Tile, contexts: np.ndarray, targets: tuple[Tile, Tile]
) -> Vector:
    """The products of two input rows with a tile of targets each, in SCORE_LANES for each."""
    sums = zeros(targets[0]), zeros(targets[1])
    for column in range(0, contexts.shape[1], LANES):
        do_not_unroll()
        sums = add_products(load(matrix, rows, column), contexts, targets, column, sums)
    return lane_sums(sums[0], sums[1])


@inlined
def logistic_gradients(
    scores: Vector, signs: Vector, rated_signs: Vector, workspace: Workspace
) -> Vector:
    """How far each pair must move so that its score gets its sign. A sign of 0 leaves it alone."""
    odds_against = exp_minus(scores * signs)
    if workspace.sums_loss:
        # The loss is a sum of logarithms: multiply their arguments, and keep the exponent apart.
        arguments = fma(odds_against, signs * signs, 1.0)
        product = load_score_pair(workspace.loss, _SIGNIFICANDS, 0) * arguments
        store(workspace.loss, _SIGNIFICANDS, 0, significand(product))
        add_to(workspace.loss, _EXPONENTS, 0, exponent(product))
    return rated_signs * odds_against / (odds_against + 1.0)


@inlined
def fetch(matrix: np.ndarray, row: Tile, column: Tile, learns: bool) -> None:
    """A row that is fetched to be written leaves the other cores' caches."""
    if learns:
        prefetch(matrix, row, column)
    else:
        prefetch_to_read(matrix, row, column)
