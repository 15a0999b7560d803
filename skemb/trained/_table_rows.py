"""Read and change the rows of the classifier's table that one document uses.

Full rows go through vector instructions, and the others one weight at a time. A branch between
the two could not be predicted, so a document's rows are first sorted into the two kinds.
"""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._native.simd import LANES, add_to, fma, load, prefetch_to_read, store, total, zeros

_ONE = np.uint64(1)


class UsedRows(NamedTuple):
    """Room for a document's rows. The full ones fill it from the start, the others from the end."""

    starts: np.ndarray  # of each row in the table's arrays
    stops: np.ndarray
    amounts: np.ndarray  # of each row's feature in the document


@inlined
def room_for_rows(offsets: np.ndarray, documents: np.ndarray | range) -> UsedRows:
    """For the longest of some documents."""
    size = 0
    for document in documents:
        size = max(size, offsets[document + 1] - offsets[document])
    return UsedRows(
        np.empty(size, np.uint64), np.empty(size, np.uint64), np.empty(size, np.float32)
    )


@inlined
def find_rows(documents: tuple, document: int, weights: tuple, used: UsedRows) -> tuple[int, int]:
    """Fill `used`, and start to fetch the rows. Returns the numbers of full rows and of all rows.

    `documents` and `weights` hold the fields of `Rows`.
    """
    amounts, features, offsets, _ = documents
    values, labels, starts, n_classes = weights
    cells, cell_labels = values.reshape(1, len(values)), labels.reshape(1, len(labels))
    n_rows = offsets[document + 1] - offsets[document]
    n_full, last = 0, n_rows - 1
    for entry in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
        feature = np.uint64(features[entry])
        start, stop = starts[feature], starts[feature + _ONE]
        is_full = int(stop - start == n_classes)
        prefetch_to_read(cells, 0, (start, stop - 1))
        prefetch_to_read(cell_labels, 0, start * (1 - is_full))
        place = np.uint64(last + is_full * (n_full - last))
        used.starts[place], used.stops[place], used.amounts[place] = start, stop, amounts[entry]
        n_full += is_full
        last -= 1 - is_full
    return n_full, n_rows


@inlined
def sum_rows(weights: tuple, used: UsedRows, n_full: int, n_rows: int, sums: np.ndarray) -> None:
    """Add the used rows, each times its amount, to `sums` of the shape (1, n_classes)."""
    values, labels, _, n_classes = weights
    starts, stops, amounts = used
    cells, n_in_vectors = values.reshape(1, len(values)), n_classes - n_classes % LANES
    for label in range(0, n_in_vectors, LANES):
        products = zeros(0)
        for row in range(np.uint64(n_full)):
            products = fma(load(cells, 0, starts[row] + np.uint64(label)), amounts[row], products)
        store(sums, 0, label, products + load(sums, 0, label))
    for label in range(n_in_vectors, n_classes):
        product = np.float32(0)
        for row in range(np.uint64(n_full)):
            product += amounts[row] * values[starts[row] + np.uint64(label)]
        sums[0, label] += product
    for row in range(np.uint64(n_full), np.uint64(n_rows)):
        amount = amounts[row]
        for cell in range(starts[row], stops[row]):
            sums[0, np.uint32(labels[cell])] += amount * values[cell]


@inlined
def change_rows(
    weights: tuple, used: UsedRows, n_full: int, n_rows: int, changes: np.ndarray
) -> None:
    """Add `changes` of the shape (1, n_classes), times a row's amount, to each used row."""
    values, labels, _, n_classes = weights
    starts, stops, amounts = used
    cells, n_in_vectors = values.reshape(1, len(values)), n_classes - n_classes % LANES
    for label in range(0, n_in_vectors, LANES):
        vector = load(changes, 0, label)
        if total(vector * vector) == 0:
            continue
        for row in range(np.uint64(n_full)):
            add_to(cells, 0, starts[row] + np.uint64(label), vector * amounts[row])
    for label in range(n_in_vectors, n_classes):
        change = changes[0, label]
        if change != 0:
            for row in range(np.uint64(n_full)):
                values[starts[row] + np.uint64(label)] += amounts[row] * change
    for row in range(np.uint64(n_full), np.uint64(n_rows)):
        amount = amounts[row]
        for cell in range(starts[row], stops[row]):
            values[cell] += amount * changes[0, np.uint32(labels[cell])]
