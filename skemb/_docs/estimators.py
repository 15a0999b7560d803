"""The entries of the estimators' class docstrings."""

PARAMETERS = {
    "tokenizer": """
        tokenizer : callable or None, default=None
            A function that splits a string into tokens. It gets the text after `lowercase` and
            `strip_accents` have been applied. The default finds words, numbers and emoji; in
            scripts without spaces, such as Chinese or Thai, it takes letters and pairs of letters.
    """,
    "lowercase": """
        lowercase : bool, default=True
            Whether to ignore case, so that "STRASSE" and "Straße" are the same word.
    """,
    "normalizing": """
        strip_accents : bool, default=False
            Whether to remove accents and strokes from Latin, Greek and Cyrillic letters, and vowel
            points from Arabic and Hebrew.
        stop_words : str, list of str or None, default=None
            A list of words to drop, or a language such as "english" or "french". The words are
            normalised in the same way as the text, and may contain punctuation, as in "don't".
        stemmer : str or None, default=None
            A language such as "english" or "german". Its Snowball stemmer shortens every word that
            is not a stop word, so that "runs" and "running" both become "run".
    """,
    "vocabulary": """
        min_count : int or "auto", default="auto"
            Words that occur fewer times than this are left out of the vocabulary. "auto" takes 5
            if that loses at most 2.5% of the tokens, else 3 or 2 if that loses at most 10%, else 1.
            It takes 2 rather than 1 if over 50,000 words occur only once, as the ids in a log do,
            and the other words make up at least 10% of the tokens. It goes lower if no document
            would keep two words.
        max_features : int or None, default=None
            If given, only this many of the most frequent words are kept.
    """,
    "all_words": """
        min_count : int, default=1
            Words that occur fewer times than this are left out of the vocabulary.
        max_features : int or None, default=None
            If given, only this many of the most frequent words are kept.
    """,
    "all_terms": """
        min_count : int, default=1
            Terms that occur fewer times than this in the collection match nothing.
        max_features : int or None, default=None
            If given, only this many of the most frequent terms can match.
    """,
    "weights": """
        tf : {"log", "raw", "binary"}, default="log"
            The weight of a term that occurs n times in a document: 1 + log(n) for "log", n for
            "raw", and 1 for "binary".
        idf : {"smooth", "standard", "plus_one", None}, default="smooth"
            The factor that favours rare terms. For a term found in df of N documents it is
            log((1 + N) / (1 + df)) + 1 for "smooth", log(N / df) for "standard",
            log(N / (1 + df)) for "plus_one", and 1 for None.
        log_base : float, default=e
            The base of the logarithms in `tf` and `idf`. Textbooks often use 10.
    """,
    "norm": """
        norm : {"l2", "l1", None}, default="l2"
            How each output row is scaled: "l2" gives it unit length, "l1" makes its absolute values
            sum to 1, and None leaves it as it is. A row of zeros stays zero.
    """,
    "ngrams": """
        ngram_range : (int, int), default=(1, 1)
            The lengths of the shortest and the longest terms, in words or in characters. For
            example, (1, 2) takes single words and pairs of adjacent words.
        analyzer : {"word", "char", "char_wb"}, default="word"
            Whether terms are made of words or of characters. "char_wb" splits the text at white
            space, pads each word with spaces, and takes character n-grams within each word.
    """,
    "terms": """
        min_df : int or float, default=1
            Terms must occur in at least this number (int) or this share (float) of the documents.
        max_df : int or float, default=1.0
            Terms may occur in at most this number (int) or this share (float) of the documents.
        max_features : int or None, default=None
            If given, only this many of the most frequent terms are kept. Ties go by spelling.
        vocabulary : list of str, dict of str to int, or None, default=None
            A fixed list of terms, or a dict from each term to its column. It overrides `min_df`,
            `max_df` and `max_features`. The terms are normalised in the same way as the text, and
            the longest match wins, such as "e-mail" over "mail".
    """,
    "n_components": """
        n_components : int, default=100
            The number of dimensions of each vector, and so the number of output columns.
    """,
    "losses": """
        loss : {"negative", "hierarchical", "softmax"}, default="negative"
            How a prediction is scored. "negative" learns to tell the right word from a few random
            noise words. "hierarchical" predicts the word's path through a binary tree. "softmax"
            scores every word, and accepts at most 10,000 words. Only the last two give
            probabilities, which `score_samples` needs.
        negative : int, default=5
            The number of noise words for each prediction, with ``loss="negative"``.
    """,
    "negative_power": """
        negative_power : float, default=0.75
            Noise words are drawn in proportion to their counts raised to this power. With 0, all
            words are equally likely.
    """,
    "sampling": """
        subsample : float, "auto" or None, default="auto"
            Thins out frequent words. If a word makes up the share f of the text, each epoch keeps
            each of its tokens with probability sqrt(subsample / f). "auto" is 0.0002 (0.0004 for
            `FastTextEmbedder`), or 1 / n_words if that is larger. None keeps every token.
        epochs : int or "auto", default="auto"
            The number of passes over the documents. "auto" makes enough to see 5 million tokens,
            but at least 5 (10 for `Doc2Vec`) and at most 100.
    """,
    "init": """
        init : WordVectors or None, default=None
            Words found in `init` start from those vectors; the others start at random. The vectors
            must be dense and have `n_components` dimensions. Words that only `init` has are not
            added to the vocabulary.
    """,
    "contextual": """
        layer_mix : "mean", "learn" or list of float, default="mean"
            How `transform` combines the layers. "mean" weighs them equally, and a list gives one
            weight for each layer. "learn" fits weights that sum to 1, and a scale, to predict `y`.
        device : str, default="cpu"
            The PyTorch device that runs the network, such as "cuda". The network chooses its own
            number of threads.
    """,
    "n_jobs": """
        n_jobs : int or None, default=None
            The number of threads. -1 uses every core, and None means 1 unless
            ``joblib.parallel_config`` sets another number. The result does not depend on it.
    """,
    "in_step_n_jobs": """
        n_jobs : int or None, default=None
            The number of threads. -1 uses every core, and None means 1 unless
            ``joblib.parallel_config`` sets another number. To repeat a fit exactly, use the same
            `random_state` and the same number of threads.
    """,
    "svd_random_state": """
        random_state : int, RandomState or None, default=0
            Seeds the starting point of the SVD. The SVD is iterative, so another seed gives
            slightly different numbers, most of all in the last components.
    """,
    "training": """
        random_state : int, RandomState or None, default=None
            Seeds the random choices of training. Pass an int to get the same model every time.
        verbose : bool, default=False
            Whether to show a progress bar with the training loss.
    """,
    "checkpoint": """
        checkpoint : path or None, default=None
            A file to which `fit` saves its progress after each epoch. If the fit is interrupted,
            calling it again with the same documents and parameters resumes from that file. A
            different fit replaces a finished checkpoint, and raises an error at an unfinished one.
    """,
    "classifier_parameters": """
        n_components : int or "auto", default="auto"
            The most weights stored for a word or n-gram. If there are more classes than this, it
            has weights only for the classes in which it is most frequent. "auto" is the number of
            classes.
        word_ngrams : int or "auto", default="auto"
            Runs of up to this many words are features too. "auto" is 2, or 1 if `max_features` is
            set.
        char_ngram_range : (int, int), "auto" or None, default="auto"
            The shortest and longest character n-grams to use as features, which let unknown words
            count. None uses none. "auto" is (4, 4) if the text has at most 2 million tokens, tokens
            times classes is at most 200 million, and neither `word_ngrams` nor `max_features` is
            set. Otherwise it is None.
        n_buckets : int, default=2_000_000
            N-grams are hashed into this many buckets. Only the buckets used in training are stored.
        weighting : {"idf", "uniform"}, default="idf"
            "idf" weighs a document's features by TF-IDF, scaled to unit length. "uniform" takes
            their plain mean, as fastText does.
        learning_rate : float or "auto", default="auto"
            The initial step size, which falls linearly. "auto" is 0.05. Training cannot diverge:
            at 0.1 one step learns a typical document fully, and a higher value acts as 0.1.
        epochs : int or "auto", default="auto"
            The number of passes over the documents. "auto" makes enough to see 100,000 documents,
            but at least 5 and at most 10.
        class_weight : dict, "balanced" or None, default=None
            A dict from a class to a factor for its odds; classes that it leaves out get 1.
            "balanced" gives all classes the same total weight. With several labels for each
            document, it balances the documents that have a label against those that lack it.
        init : WordVectors or None, default=None
            Pretrained vectors of any width, which help most when there are few labelled documents.
            They stay fixed, and their weighted sum gives further features. Words that only `init`
            knows count too.
    """,
}
PARAMETERS["text"] = "".join(
    PARAMETERS[name].rstrip() for name in ("tokenizer", "lowercase", "normalizing")
)

ATTRIBUTES = {
    "vocabulary_attributes": """
        vocabulary_ : dict of str to int
            Maps each word to its row in `word_vectors_`.
        word_counts_ : ndarray of shape (n_words,)
            How often each word occurred in the training documents.
        min_count_ : int
            The value of `min_count` that was used.
    """,
    "word_vectors": """
        word_vectors_ : WordVectors
            The vector of each word. The most frequent words come first, and ties go by spelling.
    """,
    "mean": """
        mean_ : ndarray of shape (n_components,) or (0,)
            The mean training document, which `transform` subtracts. It is empty if the output is
            not centred, or if all the training documents have the same vector.
    """,
    "idf": """
        idf_ : ndarray of shape (n_terms,)
            The inverse document frequency of each term.
    """,
    "collection_attributes": """
        ids_ : ndarray of shape (n_documents,)
            The id of the document at each position of the collection.
        n_documents_ : int
            The number of documents now in the collection.
    """,
    "index_attributes": """
        vocabulary_ : dict of str to int
            Maps each term to its row in `postings_`. The most frequent terms come first.
        postings_ : CSR matrix of shape (n_terms, n_documents)
            The weight of each term in each document.
    """,
    "n_epochs": """
        n_epochs_ : int
            The number of epochs that were run.
    """,
    "trained_attributes": """
        context_vectors_ : ndarray of shape (n_words, n_components)
            The output weights, against which predictions are scored. There is a row for each word,
            or with ``loss="hierarchical"`` for each inner node of the tree, and one unused row.
        loss_curve_ : list of float
            The mean loss of a prediction in each epoch. A batch of `partial_fit` in which nothing
            is predicted repeats the last value.
        n_epochs_ : int
            The number of epochs that were run.
        subsample_ : float or None
            The value of `subsample` that was used.
    """,
    "batch_attributes": """
        pending_counts_ : dict of str to int
            The counts of the words that are not yet frequent enough to get a vector. It exists
            only after `partial_fit`.
    """,
    "mix_attributes": """
        layer_weights_ : ndarray of shape (n_layers,)
            The weight of each layer in the output of `transform`.
        scale_ : float
            A factor for the weighted sum of the layers. It is 1 unless `layer_mix` is "learn".
        n_dimensions_ : int
            The number of columns that `transform` returns.
    """,
    "classifier_attributes": """
        classes_ : ndarray of shape (n_classes,)
            The labels, in the order of the columns of `predict_proba`.
        vocabulary_ : dict of str to int
            Maps each word to its number. The words of the documents come first, most frequent
            first, and then those that only `init` knows.
        loss_curve_ : list of float
            The mean loss of a document in each epoch. It reaches 0 once every document is
            classified correctly by a clear margin.
        n_epochs_ : int
            The number of epochs that were run.
        n_components_ : int
            The value of `n_components` that was used.
        word_ngrams_ : int
            The value of `word_ngrams` that was used.
        char_ngram_range_ : (int, int) or None
            The value of `char_ngram_range` that was used.
        learning_rate_ : float
            The value of `learning_rate` that was used.
    """,
}

REFERENCES = {
    "mikolov_models": """
        Mikolov, Chen, Corrado and Dean (2013). "Efficient Estimation of Word Representations in
        Vector Space". arXiv:1301.3781.
    """,
    "mikolov_phrases": """
        Mikolov, Sutskever, Chen, Corrado and Dean (2013). "Distributed Representations of Words
        and Phrases and their Compositionality". NIPS.
    """,
    "levy": """
        Levy, Goldberg and Dagan (2015). "Improving Distributional Similarity with Lessons Learned
        from Word Embeddings". Transactions of the ACL 3.
    """,
    "manning": """
        Manning, Raghavan and Schütze (2008). "Introduction to Information Retrieval", chapter 6.
        Cambridge University Press.
    """,
}
