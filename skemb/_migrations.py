"""The version of pickled state, and the one place that brings older state up to it.

An estimator's state is its parameters, and under "_fit" the states of its model and its record.
A new parameter needs nothing here, since an older pickle takes its default. Any other change
raises VERSION and appends a step to `_STEPS`. A step works on plain data alone, so that later
changes to the package cannot alter what it does.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from skemb.exceptions import NewerVersionError

State = dict[str, Any]

VERSION = 2
VERSION_KEY = "_state_version"  # skemb 0.1 stored none, which is version 0
_SUM, _JACCARD = 0, 3  # as the rankers store their formulas


def upgraded(state: State, class_name: str) -> State:
    """`class_name` is that of skemb's own class, if the state is a subclass's."""
    version = state.get(VERSION_KEY, 0)
    if version > VERSION:
        raise NewerVersionError(
            f"This {class_name} was pickled by a newer skemb: its state has version {version}, and "
            f"this skemb reads up to version {VERSION}. Upgrade skemb."
        )
    for step in _STEPS[version:]:
        state = step(state, class_name)
    return state


def _from_version_0(state: State, class_name: str) -> State:
    """A fit was loose attributes, which `transform` read along with the present parameters."""
    if class_name == "WordVectors":
        return state
    marker, gather = _VERSION_0[class_name]
    if marker not in state:
        return state | {"_fit": None}
    old = state.copy()  # each part takes its attributes out, and those of a subclass remain
    model, record = gather(old)
    return old | {"_fit": {"model": model, "record": record}}


def _take(old: State, *names: str) -> State:
    """Remove fitted attributes, and give them without their underscores."""
    return {name: old.pop(f"{name}_") for name in names}


def _discard(old: State, *names: str) -> None:
    for name in names:
        old.pop(f"{name}_", None)


def _pick(old: State, *parameters: str) -> State:
    return {name: old[name] for name in parameters}


def _packed(words: list[str]) -> bytes:
    encoded = (word.encode("utf-8", "surrogatepass") for word in words)
    return b"\0".join(word.replace(b"\0", b"\xff") for word in encoded)


def _tokenizer(old: State) -> State:
    given = old["stop_words"]
    stop_words = given if isinstance(given, str | None) else tuple(sorted(given))
    options = _pick(old, "lowercase", "strip_accents")
    return {"split": old["tokenizer"], **options, "stop_words": stop_words, "rules": 1}


def _known_words(old: State) -> State:
    return {"tokenizer": _tokenizer(old), "words": _packed(old.pop("words_"))}


def _lookup(old: State) -> State:
    _discard(old, "word_counts")  # which the vectors hold too
    return {
        "tokenizer": _tokenizer(old),
        "vectors": old.pop("word_vectors_"),
        "is_pretrained": False,
    }


def _pooler(old: State, **pooling: Any) -> State:
    return {
        "lookup": _lookup(old),
        "pooling": {"tf": "log", "weighting": "uniform", "center": True, "norm": "l2"} | pooling,
        "weighted_words": old.pop("weighted_words_", None),
        "direction": old.pop("common_direction_"),
        **_take(old, "word_weights", "mean"),
    }


def _one_hot(old: State) -> tuple[State, State]:
    return {"lookup": _pooler(old)["lookup"]}, _take(old, "min_count")


def _ppmi(old: State) -> tuple[State, State]:
    pooler = _pooler(old, center=old["n_components"] is not None)
    return pooler, _take(old, "min_count", "cooccurrences")


def _word2vec(old: State) -> tuple[State, State]:
    _discard(old, "n_epochs")
    return _pooler(old), {
        "word_totals": old.pop("word_shares_"),
        "pending_counts": old.pop("pending_counts_", None),
        **_take(old, "min_count", "subsample", "context_vectors", "loss_curve"),
    }


def _glove(old: State) -> tuple[State, State]:
    _discard(old, "n_epochs")
    learned = "context_vectors", "word_biases", "context_biases", "loss_curve"
    return _pooler(old), _take(old, "min_count", "window", "x_max", *learned)


def _doc2vec(old: State) -> tuple[State, State]:
    model = {
        "lookup": _lookup(old),
        "seed": old.pop("inference_seed_"),
        "learning_rate": float(old["learning_rate"]),
        **_pick(old, "architecture", "window", "negative", "norm"),
        **_take(old, "context_vectors", "subsample", "n_epochs"),
    }
    return model, _take(old, "min_count", "document_vectors", "loss_curve")


def _centroid(old: State) -> tuple[State, State]:
    pooler = _pooler(old, **_pick(old, "tf", "weighting", "center", "norm"))
    # If `weighting` was changed after the fit, the stored weights applied all the same.
    if not len(pooler["word_weights"]):
        pooler["pooling"]["weighting"] = "uniform"
    elif old["weighting"] == "uniform":
        pooler["pooling"]["weighting"] = "sif"
    if hasattr(old["word_model_"], "stop_words"):  # an estimator reads by its own options
        pooler["lookup"]["tokenizer"] = _tokenizer(old["word_model_"].__dict__)
    return pooler, _take(old, "word_model", "coverage")


def _term_weights(old: State, norm: str | None) -> State:
    given = old["vocabulary"]
    idf = old.pop("idf_", np.empty(0, np.float32))
    if isinstance(given, Mapping):
        given = sorted(given, key=given.__getitem__)
    elif isinstance(given, set | frozenset):
        given = sorted(given)
    counter = {
        "tokenizer": _tokenizer(old) | {"keep_punctuation": old["analyzer"] != "word"},
        "analyzer": (old["analyzer"], *map(int, old["ngram_range"])),
        "fixed_terms": None if given is None else tuple(map(str, given)),
    }
    no_terms = b"", np.empty(0, np.int64), "", np.array([-1], np.int32)
    terms = *old.pop("terms_", no_terms), len(idf)
    return {
        "counter": counter,
        "terms": terms,
        "idf": idf,
        "norm": norm,
        **_pick(old, "tf", "log_base"),
    }


def _tfidf(old: State) -> tuple[State, State]:
    options, terms, frequencies, n_documents = old.pop("tally_", (None,) * 4)
    may_go_on = options == (old["analyzer"], tuple(old["ngram_range"]), old["vocabulary"] is None)
    tally = ((*terms, len(frequencies)), frequencies, n_documents) if may_go_on else None
    return _term_weights(old, old["norm"]), {"tally": tally, **_take(old, "shortfall")}


def _lsa(old: State) -> tuple[State, State]:
    _discard(old, "n_components")
    model = {
        "weights": _term_weights(old, "l2"),
        "norm": old["norm"],
        **_take(old, "loadings", "singular_values", "mean"),
    }
    return model, _take(old, "explained_variance_ratio")


def _phrases(old: State) -> tuple[State, State]:
    return {"tokenizer": _tokenizer(old), **_pick(old, "delimiter"), **_take(old, "passes")}, {}


def _classifier(old: State) -> tuple[State, State]:
    _discard(old, "n_epochs")
    idf = old.pop("idf_")
    lengths = old["char_ngram_range"]
    if not len(idf):  # which counted as ones, if `weighting` was changed after the fit
        idf = np.ones(len(old["embeddings_"]), np.float32)
    features = {
        "known": _known_words(old),
        "word_ngrams": int(old["word_ngrams"]),
        "char_ngram_range": None if lengths is None else tuple(lengths),
        "n_buckets": int(old["n_buckets"]),
        "idf": None if old["weighting"] == "uniform" else idf,
        **_take(old, "buckets"),
    }
    bags = _take(old, "embeddings", "class_vectors")
    model = {"features": features, "bags": bags, **_take(old, "classes", "label_form")}
    return model, _take(old, "loss_curve")


def _word_index(old: State, kind: int, tf_of_queries: str) -> tuple[State, State]:
    """Neither counts nor lengths were stored, and the weights do not give them back."""
    postings, n_documents = old.pop("postings_"), old.pop("n_documents_")
    known = _known_words(old)
    model = {
        "analyzer": {"tokenizer": known["tokenizer"], "analyzer": ("word", 1, 1)},
        "scoring": {"name": "final", "kind": kind, "tf_of_queries": tf_of_queries},
        "limits": (1, None),
        "words": known["words"],
        "weights": (postings.data, postings.indices, postings.indptr),
        "sizes": old.pop("document_sizes_", np.ones(n_documents)),
    }
    return model, {"n_ever": n_documents}


def _cosines(old: State) -> tuple[State, State]:
    record = {"n_ever": old.pop("n_documents_")}
    model = _take(old, "vectorizer") | {"tfidf": None, "is_sparse": "postings_" in old}
    if "document_vectors_" in old:
        units = old.pop("document_vectors_")
        return model | {"index": {"units": units}, "n_features": units.shape[1]}, record
    postings = old.pop("postings_")
    arrays = postings.data, postings.indices, postings.indptr, postings.shape
    return model | {"units_by_feature": arrays, "n_features": postings.shape[0]}, record


def _layer_mix(old: State) -> State:
    return {"weights": old.pop("layer_weights_"), "scale": old.pop("scale_")}


def _elmo(old: State) -> tuple[State, State]:
    _discard(old, "n_dimensions", "n_epochs")
    model = {
        "tokenizer": _tokenizer(old),
        "mix": _layer_mix(old),
        "vocabulary": old.pop("vocabulary_", None),
        **_pick(old, "max_length"),
        **_take(old, "options", "weights"),
    }
    return model, {"loss_curve": old.pop("loss_curve_", None)}


def _bert(old: State) -> tuple[State, State]:
    model = {
        "name": os.fspath(old["model"]),
        "mix": _layer_mix(old),
        **_pick(old, "pooling", "max_length"),
        **_take(old, "layers", "n_dimensions"),
    }
    return model, {}


# For each class: an attribute that every fit set, and what gathers its model and its record.
_VERSION_0: dict[str, tuple[str, Callable[[State], tuple[State, State]]]] = {
    "BertEmbedder": ("layers_", _bert),
    "BM25Ranker": ("postings_", lambda old: _word_index(old, _SUM, "raw")),
    "CBOW": ("word_vectors_", _word2vec),
    "CentroidDocEmbedder": ("word_vectors_", _centroid),
    "CosineRanker": ("vectorizer_", _cosines),
    "Doc2Vec": ("word_vectors_", _doc2vec),
    "ELMo": ("weights_", _elmo),
    "FastTextClassifier": ("embeddings_", _classifier),
    "FastTextEmbedder": ("word_vectors_", _word2vec),
    "GloVe": ("word_vectors_", _glove),
    "JaccardRanker": ("postings_", lambda old: _word_index(old, _JACCARD, "binary")),
    "LSA": ("loadings_", _lsa),
    "MatchingScoreRanker": ("postings_", lambda old: _word_index(old, _SUM, "binary")),
    "OneHotWords": ("word_vectors_", _one_hot),
    "Phrases": ("passes_", _phrases),
    "PPMIVectorizer": ("word_vectors_", _ppmi),
    "SkipGram": ("word_vectors_", _word2vec),
    "TfIdf": ("shortfall_", _tfidf),
}


def _from_version_1(state: State, class_name: str) -> State:
    """`BertEmbedder` read in float32 without a prompt, by default in the longest windows."""
    if class_name != "BertEmbedder" or state["_fit"] is None:
        return state
    model = dict(state["_fit"]["model"])
    settings = {
        "layers": tuple(model.pop("layers")),
        "pooling": model.pop("pooling"),
        "max_length": model.pop("max_length") or 2**31,
        "prompt": "",
        "precision": "float32",
    }
    model |= {"revision": None, "fingerprint": None, "settings": settings}
    return state | {"_fit": state["_fit"] | {"model": model}}


_STEPS = [_from_version_0, _from_version_1]  # step n turns version n into n + 1
