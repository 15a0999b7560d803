"""Rotate one model's vectors onto another's (orthogonal Procrustes)."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from skemb._native.norms import unit_rows
from skemb._parameters import is_word
from skemb._text.vocabulary import ids_of
from skemb.exceptions import InputError
from skemb.vectors._subwords import Subwords
from skemb.vectors._table import WordTable

_BLOCK_WORDS = 4096


def aligned(table: WordTable, other: WordTable, anchors: Any) -> WordTable:
    width, other_width = table.matrix.shape[1], other.matrix.shape[1]
    if sparse.issparse(table.matrix) or sparse.issparse(other.matrix):
        raise InputError(
            "Sparse vectors have a column for each context, and cannot be rotated. Fit the models "
            "with n_components, or compare the columns of the same contexts."
        )
    if width > other_width:
        raise InputError(
            f"No rotation takes {width:,} dimensions into {other_width:,}. Align the other vectors "
            "to these, or fit both with the same n_components."
        )
    own_rows, other_rows = _shared_rows(table, other, anchors)
    if len(own_rows) < min(width, len(table.words)):
        raise InputError(
            f"{len(own_rows):,} shared words cannot fix a rotation of {width:,} dimensions, so the "
            "other words would lie partly at random. Give several times as many words, or fit "
            "with a lower n_components."
        )
    products = np.zeros((width, other_width))
    for start in range(0, len(own_rows), _BLOCK_WORDS):
        block = slice(start, start + _BLOCK_WORDS)
        own_units = unit_rows(table.matrix[own_rows[block]])
        products += own_units.T @ unit_rows(other.matrix[other_rows[block]])
    left, _, right = np.linalg.svd(products, full_matrices=False)
    rotation = (left @ right).astype(np.float32)
    subwords = table.subwords
    if subwords is not None:
        subwords = Subwords.of(subwords.hashing, subwords.buckets, subwords.matrix @ rotation)
    return WordTable.of(table.words, np.asarray(table.matrix) @ rotation, table.counts, subwords)


def _shared_rows(table: WordTable, other: WordTable, anchors: Any) -> tuple[np.ndarray, np.ndarray]:
    if anchors is None:
        rows = np.column_stack([np.arange(len(table.words)), ids_of(table.words, other.rows)])
    elif is_word(anchors) or not isinstance(anchors, Iterable):
        raise InputError(f"anchors must be a collection of words or a dict, not {anchors!r:.60}.")
    else:
        pairs = anchors.items() if isinstance(anchors, Mapping) else ((w, w) for w in anchors)
        found = {(table.row_of(word), other.row_of(translation)) for word, translation in pairs}
        rows = np.array(sorted(found), np.int64).reshape(-1, 2)
    rows = rows[(rows >= 0).all(axis=1)]
    if not len(rows):
        raise InputError(
            f"The two models share no {'word' if anchors is None else 'anchor'}: one starts with "
            f"{table.given_words[:3]!r:.60}, and the other with {other.given_words[:3]!r:.60}. "
            "Pass a dict from word to word as anchors."
        )
    return rows[:, 0], rows[:, 1]
