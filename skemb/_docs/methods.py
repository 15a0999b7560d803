"""The entries and sections of the docstrings of methods and functions."""

METHODS = {
    "X": """
        X : iterable of str or of lists of str
            The documents, each as a string or as a list of tokens. They are read only once, so a
            generator works. So does a table with one column.
    """,
    "queries": """
        X : iterable of str or of lists of str
            The queries, in the same form as the documents.
    """,
    "y": """
        y : array-like of shape (n_documents,) or None, default=None
            Ignored, except by `ELMo` and `BertEmbedder` with ``layer_mix="learn"``, for which it
            holds a label or a value for each document.
    """,
    "ignored_y": """
        y : None, default=None
            Ignored. It is accepted so that the estimator works in a pipeline.
    """,
    "returns_self": """
        Returns
        -------
        self
            The estimator itself.
    """,
    "returns_rows": """
        Returns
        -------
        ndarray or CSR matrix of shape (n_documents, n_features_out)
            One float32 row for each document. A ranker takes each as a query, and has a column
            for each document of its collection. `Phrases` returns lists of tokens instead. For a
            Dask bag or Series the result is a lazy Dask collection.
    """,
    "score_samples": """
        Compute each document's log-likelihood, with ``loss="hierarchical"`` or ``"softmax"``.

        This is the sum of the natural logarithms of the probabilities of all the predictions that
        the model makes in the document, using whole windows. Unknown words are left out. Longer
        documents score lower, so compare models on one document, or documents of equal length.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents to score.

        Returns
        -------
        ndarray of shape (n_documents,)
            The log-likelihoods. A document with nothing to predict gets 0, the highest score.
    """,
    "partial_fit": """
        Train on another batch of documents, and add the words that are now frequent enough.

        With ``epochs="auto"`` this makes one pass over the batch, in time proportional to its size.
        The batch moves each word according to its share of all the text that the word has been
        trained on. Known words are never dropped, but their rows move as the counts change.

        Words below `min_count` are counted in `pending_counts_` until they reach it. `fit` keeps
        no such counts, so after `fit` the words that it left out are counted from zero.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The batch of documents.
        y : None, default=None
            Ignored. It is accepted so that the estimator works in a pipeline.

        Returns
        -------
        self
            The estimator itself.
    """,
    "sample_weight": """
        sample_weight : array-like of shape (n_documents,) or None, default=None
            How much each document counts. Only the ratios matter, and a document with the weight 0
            is left out entirely. None weighs all documents equally.
    """,
    "labels": """
        y : array-like or sparse matrix of shape (n_documents,) or (n_documents, n_classes)
            For each document: its label, a list of its labels, or a row of 0 and 1.
    """,
    "decision_function": """
        Compute the score of each class for each document. A higher score means more likely.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents to classify.

        Returns
        -------
        ndarray of shape (n_documents, n_classes) or (n_documents,)
            The scores. With two classes and one label for each document there is a single score:
            that of the second class minus that of the first.
    """,
    "predict_proba": """
        Estimate the probability of each class for each document.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents to classify.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
            The probabilities, in the order of `classes_`. With several labels for each document,
            a row need not sum to 1.
    """,
    "predict": """
        Predict the most likely class, or with several labels all that are more likely than not.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents to classify.

        Returns
        -------
        ndarray of shape (n_documents,) or (n_documents, n_classes), or list of lists
            The labels, in the form that `y` had in `fit`.
    """,
    "explain": """
        List the terms that contributed most to each document's prediction.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents whose predictions to explain.
        k : int or None, default=10
            The most terms to list for a document. None lists them all.
        label : one of `classes_`, or None, default=None
            The class whose score to explain. None takes each document's most likely class.

        Returns
        -------
        list of Explanation
            One for each document. Its `score` is the label's score in `decision_function`, or for
            two classes its lead over the other. A word's part includes its character n-grams.
    """,
    "ids": """
        ids : list of str or of int, or None, default=None
            A distinct id for each document. None numbers the documents from 0.
    """,
    "new_ids": """
        ids : list of str or of int, or None, default=None
            An id for each document that is not yet in use. None continues the numbering, and never
            reuses the number of a removed document.
    """,
    "removed_ids": """
        ids : collection of str or of int
            The ids of the documents to remove. An unknown or repeated id raises an error, and then
            nothing is removed.
    """,
    "hits": """
        k : int, default=10
            The most hits to return for a query.
        min_score : float or None, default=None
            If given, only documents that score at least this much are hits.
        among : collection of ids, boolean mask or None, default=None
            If given, only these documents are searched. A mask has one value for each of `ids_`.
            The scores are the same as in a search of the whole collection.
    """,
    "returns_hits": """
        Returns
        -------
        list of (id, score)
            The hits, best first; among equal scores the earlier document comes first. A document
            that scores exactly 0, as when it shares no term with the query, is not a hit.
            Dense vectors can give negative scores; use `min_score` to leave those out.
    """,
    "returns_search": """
        Returns
        -------
        scores : ndarray of shape (n_queries, min(k, n_documents))
            The scores of each query's hits, best first. Places without a hit hold 0.
        indices : ndarray of shape (n_queries, min(k, n_documents))
            The positions of the hits in `ids_`. Places without a hit hold -1. Leave those out
            before you index with them, because NumPy reads -1 as the last document.
    """,
    "threshold": """
        threshold : float
            The lowest score that counts, which must be above 0. A higher threshold is faster.
    """,
    "returns_matches": """
        Returns
        -------
        CSR matrix of shape (n_queries, n_documents)
            The scores that reach the threshold. None is missed.
    """,
    "returns_pairs": """
        Returns
        -------
        CSR matrix of shape (n_documents, n_documents)
            The score of each such pair of positions i < j, with document i as the query. BM25 and
            matching scores are not symmetric, so for them the order of the documents matters.
    """,
    "returns_groups": """
        Returns
        -------
        ndarray of shape (n_documents,)
            Each document's group. Groups are numbered from 0, in the order of their first document.
            As in `pairs`, BM25 and matching scores make them depend on the order of the documents.
    """,
    "fit_params": """
        **params : dict
            Parameters for the `fit` of the steps, as in scikit-learn's ``Pipeline``.
    """,
    "load": """
        Read vectors from a file, which may be compressed with gzip, bzip2 or xz.

        If a word is listed twice, its first row is kept and a warning is given.

        Parameters
        ----------
        source : path or open binary file
            The file to read.
        format : {"auto", "skemb", "word2vec", "word2vec-binary", "glove", "fasttext"}
            The default, "auto", recognises the format by the contents, and also reads tables as
            pandas and R write them. A fastText .vec file is "word2vec"; "fasttext" is its .bin file
            with subwords. Quantised .ftz files are not supported.
        limit : int or None, default=None
            If given, only this many rows are read from the start of the file.
        encoding : str, default="utf-8"
            The encoding of the words.
        errors : str, default="strict"
            What to do with bytes that are not valid in that encoding, as for ``bytes.decode``.
        mmap : bool, default=False
            Whether to map a file in skemb's own format into memory instead of reading it. Its
            numbers are then not verified.
        n_jobs : int or None, default=None
            The number of threads that parse a text file.

        Returns
        -------
        WordVectors
            The vectors, in the order of the file.

        Raises
        ------
        VectorFileError
            If the file is damaged. The message gives the line or the offset.
    """,
    "save": """
        Write the vectors to a file. An existing file is replaced only once the new one is complete.

        Only skemb's own format keeps everything. The others drop `counts` and subwords, write
        sparse vectors as dense ones, and raise an error for a word with a space.

        Parameters
        ----------
        target : path or open binary file
            Where to write. A name that ends in .gz, .bz2 or .xz is compressed. An existing file
            keeps its owner and mode, and a pipe or a device is written to directly.
        format : {"auto", "skemb", "word2vec", "word2vec-binary", "glove"}, default="auto"
            "auto" is "word2vec" for a name that ends in .txt or .vec, "word2vec-binary" for .bin,
            and "skemb" otherwise. It raises an error if that choice would lose subwords.
        n_jobs : int or None, default=None
            The number of threads that write a text file.
    """,
    "save_projector": """
        Write the two TSV files that TensorFlow's Embedding Projector loads.

        Parameters
        ----------
        vectors_path : path or open binary file
            Where to write the vectors, one on each line.
        words_path : path or open binary file
            Where to write the words, in the same order.
    """,
    "method": """
        method : {"add", "mul"}, default="add"
            How several words are combined. "add" (3CosAdd) takes the cosine with the sum of the
            positive unit vectors minus the negative ones. "mul" (3CosMul) moves each cosine into
            the range 0 to 1, and divides the product of the positive ones by that of the negative.
    """,
    "candidates": """
        max_words : int or None, default=None
            If given, answers come only from this many of the most frequent words. Without `counts`
            these are the first words, since published files list words by frequency.
        among : collection of words or None, default=None
            If given, answers come only from these words. Any that are not listed are skipped.
    """,
    "similar_to": """
        word_or_vector : str, int, array-like of shape (n_dimensions,) or None, default=None
            The word or vector whose neighbours to find.
        k : int, default=10
            The most words to return.
        positive, negative : list of words or vectors, default=()
            Further words or vectors that the answers should be near to, and far from.
    """,
    "analogy": """
        a, b, c : str or int
            The three given words, such as "man", "king" and "woman".
        k : int, default=1
            The most answers to return.
    """,
    "returns_words": """
        Returns
        -------
        list of (word, score)
            The answers, best first. The words of the question are never among them.
    """,
    "neighbours": """
        words_or_vectors : list of words or vectors, or array of shape (n_queries, n_dimensions)
            The queries.
        k : int, default=10
            The most neighbours to return for a query.
    """,
    "returns_neighbours": """
        Returns
        -------
        scores, indices : ndarray of shape (n_queries, k)
            The cosines, best first, and the neighbours' positions in `words`. There are fewer
            columns if there are too few words. A word is never its own neighbour.
    """,
    "alignment": """
        The rotation brings the unit vectors of the shared words as close together as possible
        (orthogonal Procrustes). It applies to all words and subwords, and changes no cosine between
        them. Fewer shared words than dimensions would leave it arbitrary, and are an error.

        Parameters
        ----------
        other : WordVectors
            The vectors to align to. They must be dense, and have at least as many dimensions.
        anchors : collection of words, dict or None, default=None
            The words that fix the rotation, such as those whose meaning has not changed, or a dict
            from a word to its translation in `other`. None takes all the words that both list.

        Returns
        -------
        WordVectors
            The same words, with rotated vectors of the width of `other`.
    """,
    "word_model": """
        model : WordVectors, fitted word model or Pipeline
            The vectors to use. Of a pipeline, the last step that has word vectors is taken.
    """,
    "word_pairs": """
        pairs : path, DataFrame, or iterable of (word, word, score)
            A table such as WordSim-353, SimLex-999 or MEN, with one pair in each row.
        columns : three names or positions, or None, default=None
            The columns of the two words and the score, with positions counted from 0. None goes by
            the header. A table that could be read in several ways raises an error that shows them.
    """,
    "questions": """
        questions : path, DataFrame, list of four words each, or dict from section to such a list
            A table with four words in each row, such as ``questions-words.txt``, whose sections
            start with ``: name``. The BATS folder or one of its files works too. It has two words
            in each row; every two rows make a question, and any answer between slashes is correct.
        columns : four or two names or positions, or None, default=None
            The columns of the words, with positions counted from 0. None goes by the header.
        max_words : int or None, default=300_000
            Only this many of the most frequent words count as known, in questions and in answers.
            Without counts these are the first words. None allows every word.
    """,
    "reading": """
        ignore_case : bool, default=True
            Whether to match words regardless of case. Of several spellings the first is used.
        encoding : str, default="utf-8"
            The encoding of the file, if a path is given.
    """,
    "scoring": """
        Parameters
        ----------
        estimator : estimator
            The fitted model to score.
        X, y : any, default=None
            Ignored, since the scorer holds its own test data.

        Returns
        -------
        float
            The score. Higher is better.
    """,
    "ax": """
        ax : matplotlib Axes or None, default=None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.
    """,
}
