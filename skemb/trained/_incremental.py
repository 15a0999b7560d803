"""Continued training on new documents."""

from collections import Counter
from typing import Any, Self

import numpy as np

from skemb._parameters import InputError
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.vocabulary import Vocabulary, count_words, positions, resolve_min_count
from skemb.trained.model import NegativeSamplingModel
from skemb.vectors._pooling import Embedded


class IncrementalModel(NegativeSamplingModel):
    """A model whose vocabulary and vectors can grow batch by batch."""

    word_shares_: np.ndarray  # each word's weight in all the documents so far

    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """Train on more documents, and add the words that have now become common enough.

        With ``epochs="auto"`` this makes one pass, in which the rate falls from `learning_rate`
        to zero. No known word is dropped, but rows move as the counts change. The counts of the
        words below `min_count` are kept in `pending_counts_`; `fit` does not keep them.

        Parameters
        ----------
        X : iterable of str or of lists of str
        y : ignored

        Returns
        -------
        self
        """
        with self._fitting(keep_state=True):
            old = getattr(self, "word_vectors_", None)
            if old is not None and old.matrix.shape[1] != self.n_components:
                raise InputError(
                    f"n_components is {self.n_components}, but the fitted vectors have "
                    f"{old.matrix.shape[1]}. Set it back, or call fit to start again."
                )
            batch, corpus = count_words(X, self._tokenizer(), self.n_jobs)
            vocabulary, corpus, words = self._grown_vocabulary(batch, corpus)
            if old is None:
                self._require_contexts(vocabulary, corpus)
                start, contexts = self._given_vectors(vocabulary.words), None
            else:
                rows = self._tokenizer().look_up([*old.words], positions(vocabulary.words))
                start, contexts = (rows, old.matrix), self.context_vectors_
            self.word_counts_, shares = vocabulary.counts, np.zeros(len(vocabulary.words))
            if old is not None:
                shares[start[0]] = self.word_shares_
            self.word_shares_ = shares
            self.word_vectors_ = self._train(
                vocabulary, corpus, self._epoch_loop(1), start, contexts
            )
            self.n_epochs_ = len(self.loss_curve_)
            self._fit_pooling(self._embed_training(words, corpus), batch.n_tokens)
        return self

    def _grown_vocabulary(
        self, batch: Vocabulary, corpus: Corpus
    ) -> tuple[Vocabulary, Corpus, list[str]]:
        totals = Counter(dict(zip(batch.words, batch.counts.tolist(), strict=True)))
        known = self.word_vectors_.words if hasattr(self, "word_vectors_") else ()
        if known:
            totals.update(dict(zip(known, self.word_counts_.tolist(), strict=True)))
            totals.update(getattr(self, "pending_counts_", {}))
        everything = Vocabulary(
            list(totals), np.fromiter(totals.values(), np.int64), totals.total()
        )
        self.min_count_ = resolve_min_count(self.min_count, everything)
        is_known = np.fromiter(map(set(known).__contains__, everything.words), bool)
        vocabulary, corpus, words = self._select_words(everything, corpus, is_known)
        for word in vocabulary.words:
            totals.pop(word)
        self.pending_counts_ = dict(totals)
        return vocabulary, corpus, words

    def _mean_document(
        self, embedded: Embedded, shares: np.ndarray, n_documents: int
    ) -> np.ndarray:
        """Over all the batches so far, with the vectors as they are now."""
        own, matrix = shares, self.word_vectors_.matrix
        if embedded.words is not None:
            rows = np.array([self.vocabulary_.get(word, -1) for word in embedded.words], np.int64)
            own = np.zeros(len(matrix))
            own[rows[rows >= 0]] = shares[rows >= 0]
        if not hasattr(self, "word_shares_"):
            self.word_shares_ = own
            return super()._mean_document(embedded, shares, n_documents)
        self.word_shares_ = own + self.word_shares_  # without the words built from subwords
        return np.einsum("i,ij->j", self.word_shares_, matrix) / max(self.word_shares_.sum(), 1e-9)
