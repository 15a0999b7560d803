import numpy as np

from skemb._text.tokenizer import Tokenizer


def tokenize(documents, n_jobs=None, *, known=None, **options):
    tokenizer = Tokenizer(**options)
    if known is not None:
        tokenizer = tokenizer.keeping(known, tokenizer.purpose)
    words, corpus = tokenizer.encode_all(documents, n_jobs)
    parts = np.split(corpus.ids, corpus.offsets[1:-1])
    return [[words[i] for i in part] for part in parts]


def tokens_of(text, **options):
    """With spaces between them."""
    return " ".join(tokenize([text], **options)[0])
