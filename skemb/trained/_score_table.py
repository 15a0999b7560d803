"""The classifier's model: what each feature adds to the score of each class.

A row for every feature and a column for every class would not fit in memory with thousands of
classes. So the table is sparse: a feature has weights for the classes that it occurs in.
"""

from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.accumulator import multiply_sparse
from skemb._native.columns import transposed
from skemb._native.jit import borrowed, kernel, read_only
from skemb._native.rows import NO_COLUMNS, NO_VALUES, Rows, row_blocks
from skemb._native.sizes import compact, require_size
from skemb._native.threads import run_jobs
from skemb.trained._table_rows import find_rows, room_for_rows, sum_rows
from skemb.vectors._dense_rows import multiply_all

# A feature that occurs in one class of so many gets a full row, which vector instructions add up.
_FILL = 8


class Embeddings(NamedTuple):
    """Scores by way of a pooled vector. Only the first features have vectors: the words."""

    vectors: np.ndarray  # (n_words, width)
    class_vectors: np.ndarray  # (n_classes, width)

    def scores(self, documents: Rows, n_jobs: int | None) -> np.ndarray:
        return pooled(documents, self.vectors, n_jobs) @ self.class_vectors.T


def pooled(documents: Rows, vectors: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The weighted sums of the vectors of the features that have one."""
    if len(vectors) < documents.n_columns:
        has_vector = documents.columns < len(vectors)
        [entries] = has_vector.nonzero()
        offsets = entries.searchsorted(documents.offsets)
        documents = Rows(
            documents.values[entries], documents.columns[entries], offsets, len(vectors)
        )
    return multiply_all(documents, vectors, n_jobs)


class ScoreTable(NamedTuple):
    weights: Rows  # (n_features, n_classes), with sorted rows
    biases: np.ndarray
    embeddings: Embeddings | None

    @classmethod
    def of(cls, weights: Rows, biases: np.ndarray, embeddings: Embeddings | None) -> ScoreTable:
        require_size("the classifier's biases", biases.shape, (weights.n_columns,))
        return cls(weights.read_only(), read_only(np.asarray(biases, np.float32)), embeddings)

    def scores(self, documents: Rows, n_jobs: int | None) -> np.ndarray:
        require_size("the classifier's weights", self.weights.n_rows, documents.n_columns)
        scores = np.empty((documents.n_rows, self.weights.n_columns), np.float32)
        weights = self.weights.plain()

        def score(rows: slice) -> None:
            _score_all(documents.block(rows).plain(), weights, self.biases, scores[rows])

        run_jobs(score, row_blocks(documents.offsets, 1 << 17, 1 << 13), n_jobs)
        if self.embeddings is not None:
            scores += self.embeddings.scores(documents, n_jobs)
        return scores

    def weights_for(self, features: np.ndarray, label: int) -> np.ndarray:
        """What one unit of each of some features adds to a class's score."""
        weights = _column_of(self.weights.plain(), features, label)
        if self.embeddings is not None:
            vectors, class_vectors = self.embeddings
            has_vector = features < len(vectors)
            weights[has_vector] += vectors[features[has_vector]] @ class_vectors[label]
        return weights

    def state(self) -> State:
        values, columns, _, _ = self.weights
        vectors, class_vectors = self.embeddings or (None, None)
        return {
            "weights": (values, compact(columns), compact(self.weights.lengths)),
            "biases": self.biases,
            "embeddings": vectors,
            "class_vectors": class_vectors,
        }

    @classmethod
    def restore(cls, state: State, n_features: int, n_classes: int) -> ScoreTable:
        vectors, class_vectors = state["embeddings"], state["class_vectors"]
        values, columns, lengths = state.get("weights") or _first_weights(vectors, class_vectors)
        offsets = np.concatenate([[0], lengths.cumsum(dtype=np.int64)])
        weights = Rows.checked(values, columns, offsets, (n_features, n_classes))
        embeddings = None if class_vectors is None else Embeddings(vectors, class_vectors)
        return cls.of(weights, state.get("biases", np.zeros(n_classes)), embeddings)


def _first_weights(vectors: np.ndarray, class_vectors: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """Release 0.1.0 stored embeddings alone. Without class vectors they were a full table."""
    n_features, width = vectors.shape
    if class_vectors is not None:
        return NO_VALUES, NO_COLUMNS, np.zeros(n_features, np.int64)
    columns = np.tile(np.arange(width, dtype=np.int32), n_features)
    return vectors.ravel(), columns, np.full(n_features, width)


def zero_weights(documents: Rows, members: Rows, longest: int, n_full: int) -> Rows:
    """A weight of zero for each class that a feature occurs in.

    `members` has a row for each class, with its documents' shares of it. A feature keeps the
    `longest` classes in which it is commonest, but the last `n_full` features get every class.
    """
    means = transposed(multiply_sparse(members, documents), n_jobs=1)
    n_classes = members.n_rows
    lengths = means.lengths
    if n_classes <= longest:
        lengths[_FILL * lengths >= n_classes] = n_classes
    else:
        np.minimum(lengths, longest, out=lengths)
    lengths[len(lengths) - n_full :] = n_classes
    offsets = np.concatenate([[0], lengths.cumsum()])
    columns = np.empty(offsets[-1], np.int32)
    for feature in np.flatnonzero(lengths < means.lengths):
        own = slice(means.offsets[feature], means.offsets[feature + 1])
        commonest = np.argpartition(-means.values[own], longest - 1)[:longest]
        means.columns[own][:longest] = means.columns[own][np.sort(commonest)]
    _list_classes(means, offsets, columns)
    return Rows(np.zeros(len(columns), np.float32), columns, offsets, n_classes)


@kernel
def _list_classes(means: Rows, offsets: np.ndarray, columns: np.ndarray) -> None:
    """Fill each row of `columns` with all the classes, or with the first of those in `means`."""
    for feature in range(len(offsets) - 1):
        start, length = offsets[feature], offsets[feature + 1] - offsets[feature]
        for i in range(length):
            is_full = length == means.n_columns
            columns[start + i] = i if is_full else means.columns[means.offsets[feature] + i]


@kernel
def _score_all(documents: tuple, weights: tuple, biases: np.ndarray, scores: np.ndarray) -> None:
    """scores = biases + documents @ weights, where both tuples hold the fields of `Rows`."""
    documents, weights, scores = borrowed((documents, weights, scores))
    used = room_for_rows(documents[2], range(len(scores)))
    for document in range(len(scores)):
        for label in range(len(biases)):
            scores[document, label] = biases[label]
        n_full, n_rows = find_rows(documents, document, weights, used)
        sum_rows(weights, used, n_full, n_rows, scores[document : document + 1])


@kernel
def _column_of(weights: tuple, features: np.ndarray, label: int) -> np.ndarray:
    values, labels, starts, _ = weights
    column = np.zeros(len(features), np.float32)
    for i, feature in enumerate(features):
        for cell in range(starts[feature], starts[feature + 1]):
            if labels[cell] == label:
                column[i] = values[cell]
    return column
