"""What the user's own text says about its words: which share a topic, and which set texts apart.

Each table is for bags with the collection's word weights, and is standardised on those bags.
"""

import numpy as np

from skemb._native.norms import normalize_in_place, unit_rows
from skemb._native.rows import Rows
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText
from skemb.counts._svd import truncated_svd
from skemb.embedder._bags import Bags, Collection
from skemb.embedder._ridge import add_ridge_fit
from skemb.trained._word2vec.architectures import SkipGramSteps
from skemb.trained._word2vec.fitting import fit_words
from skemb.trained._word2vec.plan import Automatic, Plan
from skemb.trained.word2vec import SkipGram
from skemb.vectors._cosine import nearest_rows
from skemb.vectors._dense_rows import multiply_all

_N_NEIGHBOURS, _PASSAGES_PER_NEIGHBOUR = 10, 32
_N_AVERAGINGS = 4
_PENALTY, _N_STEPS = 0.6, 3


def topic_vectors(
    text: TrainingText[AnyCorpus], collection: Collection, settings: SkipGram
) -> np.ndarray:
    """Skip-gram's vectors, drawn together. Their own lengths are weight enough."""
    plan = Plan.of(settings, (None, None), text, SkipGramSteps(settings.window), Automatic())
    fit, _ = fit_words(text, plan)
    table = fit.model.lookup.vectors.matrix / collection.word_weights[:, None]
    draw_together_in_place(collection.bags.standardize_in_place(table), collection.bags)
    return collection.bags.standardize_in_place(table)


def term_vectors(
    collection: Collection, n_components: int, random: np.random.Generator
) -> np.ndarray:
    """LSA's loadings. Where the passages have a lower rank, the last columns are zero."""
    rows, bags = collection.tf_idf, collection.bags
    rank = min(n_components, rows.n_rows, rows.n_columns)
    _, loadings = truncated_svd(rows, rank, ("passages", "words"), random, bags.n_jobs)
    loadings *= collection.word_weights[:, None]  # which the bags' weights make up to the idf
    return np.pad(bags.standardize_in_place(loadings), ((0, 0), (0, n_components - rank)))


def draw_together_in_place(table: np.ndarray, bags: Bags) -> None:
    """Change the words' vectors so that each passage moves towards its neighbours.

    Clusters get tighter, and so do those of new documents, which are made of the same words.
    """
    k = min(_N_NEIGHBOURS, bags.rows.n_rows // _PASSAGES_PER_NEIGHBOUR)
    if k < 2:  # a passage's nearest neighbour is itself
        return
    pooled = bags.pool(table)
    means = unit_rows(pooled)
    neighbours = _neighbour_means(means, k)
    for _ in range(_N_AVERAGINGS):
        means = multiply_all(neighbours, means, bags.n_jobs)
    moves = unit_rows(means) * np.linalg.norm(pooled, axis=1, keepdims=True) - pooled
    add_ridge_fit(table, bags.rows, moves, _PENALTY, _N_STEPS, bags.n_jobs)


def _neighbour_means(units: np.ndarray, k: int) -> Rows:
    """Each row's weights for its `k` nearest rows, and for those that have it among theirs."""
    nearest = nearest_rows(units, units, None, k).indices
    offsets = np.arange(0, nearest.size + 1, k)
    links = Rows(np.ones(nearest.size, np.float32), nearest.ravel(), offsets, len(units)).to_csr()
    return normalize_in_place(Rows.over(links + links.T), "l1")


def main_directions(tables: list[np.ndarray], bags: Bags, n_components: int) -> np.ndarray:
    """The tables side by side, in the directions along which the passages differ most."""
    table = np.hstack(tables)
    units = unit_rows(bags.pool(table))
    directions = np.linalg.eigh((units.T @ units).astype(float)).eigenvectors
    return table @ directions[:, ::-1][:, :n_components].astype(np.float32)
