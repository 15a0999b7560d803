"""Join words that belong together into one token (Mikolov et al. 2013)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import regex
from sklearn.utils.validation import check_is_fitted

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, NoRecord
from skemb._estimator.transformer import TextTransformer, TrainingRows
from skemb._parameters import AUTO, Auto, Rule, Split, StopWords, integer, is_number, one_of
from skemb._text import utf8
from skemb._text.characters import EMOJI_CHARACTERS
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.scanner import BREAK
from skemb._text.tokenizer import Tokenizer
from skemb._text.unspaced import SEQUENCES
from skemb._text.vocabulary import commonest_words, count_words, ids_of, positions, require_tokens
from skemb.counts._joining import Joiner, Passes, token_lists
from skemb.counts._terms import count_keys, extended_keys

_USUAL_MIN_COUNT = 5
_IS_WORD = regex.compile(rf"\w|{EMOJI_CHARACTERS}").search  # in a list, punctuation is a token


class _Pairs(NamedTuple):
    counts: np.ndarray
    by_chance: np.ndarray  # what the counts would be if words were independent
    min_count: int
    n_tokens: int

    def npmi(self) -> np.ndarray:
        return np.log(self.counts / self.by_chance) / -np.log(self.counts / self.n_tokens)

    def count_score(self) -> np.ndarray:
        return (self.counts - self.min_count) / self.by_chance


# Each with its usual threshold.
_SCORINGS: dict[str, tuple[Callable[[_Pairs], np.ndarray], float]] = {
    "npmi": (_Pairs.npmi, 0.5),
    "count": (_Pairs.count_score, 100.0),
}


@with_shared_docs
class Phrases(TextTransformer[Passes, NoRecord], auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Find word pairs such as "new york", and join each into a single token.

    `transform` returns a list of tokens for each document, so this can come before other skemb
    estimators in a pipeline. Pairs are joined from left to right. They never span punctuation,
    except for an apostrophe or a hyphen between two letters.

    Parameters
    ----------
    scoring : {"npmi", "count"}, default="npmi"
        How a pair is scored. "npmi" is normalised pointwise mutual information, from -1 to 1.
        "count" is ``(n(ab) - min_count) * n_tokens / (n(a) * n(b))``, where n counts occurrences.
    threshold : float or "auto", default="auto"
        Pairs that score above this are joined. "auto" is 0.5 for "npmi" and 100 for "count".
    min_count : int or "auto", default="auto"
        Pairs that occur fewer times than this are never joined. "auto" is 5.
    n_passes : int, default=1
        How many times to look for pairs, from 1 to 16. Each further pass can make longer phrases,
        by joining a phrase to a word or to another phrase.
    delimiter : str, default="_"
        The string that is put between the words of a phrase.
    $text
    $n_jobs

    Attributes
    ----------
    phrases_ : dict of str to float
        Maps each phrase to its score, best first.

    See Also
    --------
    TfIdf : With `ngram_range`, counts every run of words instead of selected ones.
    SearchPipeline : Puts steps such as this one before a ranker.

    References
    ----------
    $mikolov_phrases

    Bouma (2009). "Normalized (Pointwise) Mutual Information in Collocation Extraction". GSCL.

    Examples
    --------
    >>> texts = ["new york is big", "we love new york", "is it new york"]
    >>> Phrases(min_count=3).fit(texts).transform(["New York is far"])
    [['new_york', 'is', 'far']]
    """

    _rules: ClassVar = {
        "scoring": one_of(*_SCORINGS),
        "threshold": AUTO | Rule("a number", is_number),
        "n_passes": integer(1, 16),
        "delimiter": Rule("a string", lambda value: isinstance(value, str)),
    }
    _fit_types = Passes, NoRecord

    phrases_ = FittedAttribute[dict[str, float]]("model.scores", is_costly=True)

    def __init__(
        self,
        *,
        scoring: Literal["npmi", "count"] = "npmi",
        threshold: float | Auto = "auto",
        min_count: int | Auto = "auto",
        n_passes: int = 1,
        delimiter: str = "_",
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring = scoring
        self.threshold = threshold
        self.min_count = min_count
        self.n_passes = n_passes
        self.delimiter = delimiter
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    @with_shared_docs
    def set_output(self, *, transform: Any = None) -> Self:
        """Do nothing, since token lists are not a table. This lets a pipeline set its output.

        Parameters
        ----------
        transform : str or None, default=None
            Ignored.

        $returns_self
        """
        return self

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[Passes, NoRecord], TrainingRows]:
        tokenizer = replace(Tokenizer.of(self, SEQUENCES), marks_breaks=True)
        vocabulary, corpus = count_words(X, tokenizer, self.n_jobs)
        if BREAK in vocabulary.words:
            vocabulary.counts[vocabulary.words.index(BREAK)] = 0
            require_tokens(corpus.n_documents, vocabulary.counts.sum())
        if self.min_count != "auto":
            commonest_words(vocabulary, self.min_count, 1)  # raises if no word is that common
        words = vocabulary.words
        passes = list[tuple[bytes, np.ndarray]]()
        while len(passes) < self.n_passes:
            if passes:
                words, corpus = _merge_repeats(words, corpus)
            if not (scored := sorted(self._score_pairs(words, corpus).items())):
                break
            paired = [word for pair, _ in scored for word in pair]
            passes.append((utf8.pack(paired), np.array([score for _, score in scored])))
            words, corpus = Joiner(paired, self.delimiter).join(words, corpus, self.n_jobs)
        fit = Fit(Passes(tokenizer, self.delimiter, passes), NoRecord())
        return fit, lambda: token_lists(words, corpus, tokenizer)

    def _score_pairs(self, words: list[str], corpus: Corpus) -> dict[tuple[str, str], float]:
        """Those that pass the threshold."""
        min_count = _USUAL_MIN_COUNT if self.min_count == "auto" else self.min_count
        counts = corpus.word_counts()
        n_tokens = len(corpus.ids) - (counts[words.index(BREAK)] if BREAK in words else 0)
        may_pair = [i for i in np.flatnonzero(counts >= min_count).tolist() if _IS_WORD(words[i])]
        symbols = np.zeros(len(words), np.int32)
        symbols[may_pair] = np.add(may_pair, 1)

        def keys_of(block: Corpus) -> np.ndarray:
            own = symbols[block.ids]
            return extended_keys(own, own, block.offsets, 2)

        keys, together = count_keys(keys_of, corpus, self.n_jobs)
        is_candidate = together >= min_count
        keys, together = keys[is_candidate], together[is_candidate]
        first, second = (keys >> 32) - 1, (keys & 0xFFFFFFFF) - 1
        by_chance = counts[first] / n_tokens * counts[second]
        score, usual_threshold = _SCORINGS[self.scoring]
        scores = score(_Pairs(together, by_chance, min_count, n_tokens))
        kept = scores > (usual_threshold if self.threshold == "auto" else self.threshold)
        found = zip(first[kept].tolist(), second[kept].tolist(), scores[kept].tolist(), strict=True)
        return {(words[a], words[b]): score for a, b, score in found}

    def _transform(self, X: Documents) -> list[list[str]]:
        return self._current_fit.model.tokens(X, self.n_jobs)

    def _feature_names(self) -> list[str]:
        check_is_fitted(self)
        return ["tokens"]


def _merge_repeats(words: list[str], corpus: Corpus) -> tuple[list[str], Corpus]:
    """A joined phrase may be spelled like a word of the text."""
    index = positions([*dict.fromkeys(words)])
    return [*index], corpus.renumber_in_place(ids_of(words, index), len(index))
