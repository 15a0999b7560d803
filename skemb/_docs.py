"""One description for each shared parameter and attribute, filled into docstrings."""

import inspect
from string import Template

_SHARED = {
    "text": """
        tokenizer : callable or None, default=None
            Splits a string into tokens, after `lowercase` and `strip_accents` have acted on it.
            None finds words, numbers and emoji. Where a script has no spaces, as in Chinese or
            Thai, it takes letters and pairs of letters.
        lowercase : bool, default=True
            Ignore case, so that "STRASSE" and "Straße" are one word.
        strip_accents : bool, default=False
            Remove the accents and strokes of Latin, Greek and Cyrillic letters, and the vowel
            points of Arabic and Hebrew.
        stop_words : str, list of str or None, default=None
            Words to drop, or a language such as "english" or "french". They are normalised as the
            text is, and may hold punctuation, as "don't" does.
        stemmer : str or None, default=None
            A language such as "english" or "german". Its Snowball stemmer shortens each word that
            is no stop word, so that "runs" and "running" are both "run".
    """,
    "vocabulary": """
        min_count : int or "auto", default="auto"
            Drop words that occur less often. "auto" takes 5, 3, 2 or 1: the highest that loses
            few of the tokens. It also drops the words that occur once if they are very many, as
            the ids of a log are.
        max_features : int or None, default=None
            Keep at most this many of the commonest words.
    """,
    "all_words": """
        min_count : int, default=1
            Drop words that occur less often.
        max_features : int or None, default=None
            Keep at most this many of the commonest words.
    """,
    "weights": """
        tf : {"log", "raw", "binary"}, default="log"
            A term that occurs n times weighs 1 + log(n), n, or 1.
        idf : {"smooth", "standard", "plus_one", None}, default="smooth"
            For a term in df of N documents: log((1 + N) / (1 + df)) + 1, log(N / df),
            log(N / (1 + df)), or 1.
        log_base : float, default=e
            Of both logarithms. 10 gives the textbook values.
    """,
    "ngrams": """
        ngram_range : (int, int), default=(1, 1)
            The shortest and the longest terms, in words or characters.
        analyzer : {"word", "char", "char_wb"}, default="word"
            "char_wb" takes character n-grams inside words, which it splits at white space and
            pads with a space.
    """,
    "terms": """
        min_df, max_df : int or float, default=1 and 1.0
            Keep terms in at least and at most this number (int) or share (float) of documents.
        max_features : int or None, default=None
            Keep at most this many of the commonest terms. Ties go by spelling.
        vocabulary : list of str, dict of str to int, or None, default=None
            Fixed terms, which override the three limits. They are normalised as the text is, and
            the longest that the text holds wins, such as "e-mail" over "mail".
    """,
    "losses": """
        loss : {"negative", "hierarchical", "softmax"}, default="negative"
            Negative sampling tells a word from a few noise words. The other two give true
            probabilities, and so `score_samples`: "hierarchical" by the word's path through a
            binary tree, and "softmax" by scoring every word, of which it takes at most 10,000.
        negative : int, default=5
            Noise words for each prediction of negative sampling.
    """,
    "sampling": """
        subsample : float, "auto" or None, default="auto"
            Each epoch keeps a token of relative frequency f with probability
            sqrt(subsample / f). "auto" is a threshold for large corpora, or one over the number
            of words if that is more. None keeps every token.
        epochs : int or "auto", default="auto"
            "auto" makes more passes over a smaller corpus.
    """,
    "init": """
        init : WordVectors or None, default=None
            Start each word of the documents that it holds from that vector.
    """,
    "contextual": """
        layer_mix : "mean", "learn" or list of float, default="mean"
            How `transform` adds the layers up. "learn" fits softmax weights and a scale to `y`.
        device : str, default="cpu"
            A PyTorch device, such as "cuda". PyTorch chooses its own number of threads.
    """,
    "n_jobs": """
        n_jobs : int or None, default=None
            Threads; -1 is every core, and None follows ``joblib.parallel_config`` or is 1. The
            result does not depend on them.
    """,
    "in_step_n_jobs": """
        n_jobs : int or None, default=None
            Threads; -1 is every core, and None follows ``joblib.parallel_config`` or is 1. The same
            `random_state` gives the same bits with the same number of threads.
    """,
    "checkpoint": """
        checkpoint : path or None, default=None
            A file that `fit` writes after each epoch. If the fit is stopped or killed, the same fit
            goes on from there, to the same result.
    """,
    "score_samples": """
        The log-likelihood of each document, with ``loss="hierarchical"`` or ``"softmax"``.

        It is the sum of the natural logarithms of the probabilities of all the model's predictions
        in the document, with whole windows. Unknown words are left out. A longer document scores
        lower, so compare models on one document, or documents of one length.

        Parameters
        ----------
        X : iterable of str or of lists of str

        Returns
        -------
        ndarray of shape (n_documents,)
    """,
    "training": """
        random_state : int, RandomState or None, default=None
        verbose : bool, default=False
            Show a progress bar with the loss.
    """,
    "word_attributes": """
        word_vectors_ : WordVectors
            Ordered by falling count, and then by word.
        vocabulary_ : dict of str to int
            The row of each word.
        word_counts_ : ndarray of shape (n_words,)
        min_count_ : int
        mean_ : ndarray
            The mean training document, which `transform` subtracts; empty if it does not centre.
    """,
    "collection_attributes": """
        ids_ : ndarray of shape (n_documents,)
            The id of the document at each position.
        n_documents_ : int
    """,
    "index_attributes": """
        vocabulary_ : dict of str to int
            The row of each term in `postings_`, by falling count.
        postings_ : CSR matrix of shape (n_terms, n_documents)
            The weight of each term in each document.
    """,
    "trained_attributes": """
        context_vectors_ : ndarray of shape (n_words, n_components)
        loss_curve_ : list of float
            The mean loss of a prediction, for each epoch.
        n_epochs_ : int
    """,
    "batch_attributes": """
        subsample_ : float or None
        pending_counts_ : dict of str to int
            After `partial_fit` only: the counts of the words that are not yet common enough.
    """,
    "partial_fit": """
        Train on more documents, and add the words that have now become common enough.

        With ``epochs="auto"`` this makes one pass. The batch counts by its share of all that a word
        has been trained on, and a call takes time in proportion to the batch. No known word is
        dropped, but rows move as the counts change. The counts of the words below `min_count` are
        kept in `pending_counts_`; `fit` does not keep them.

        Parameters
        ----------
        X : iterable of str or of lists of str
        y : ignored

        Returns
        -------
        self
    """,
}
_BLOCKS = {name: inspect.cleandoc(text) for name, text in _SHARED.items()}


def with_shared_docs[Documented](owner: Documented) -> Documented:
    """Replace each `$name` line of a class's or a method's docstring."""
    owner.__doc__ = Template(inspect.cleandoc(owner.__doc__ or "")).substitute(_BLOCKS)
    return owner
