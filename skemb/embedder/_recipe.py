"""How the parts of `TextEmbedder`'s table are weighed against each other, and put together."""

from typing import NamedTuple

import numpy as np

from skemb._parameters import generator
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.training_text import TrainingText
from skemb._text.vocabulary import Vocabulary
from skemb.embedder._bags import Collection
from skemb.embedder._meaning import main_directions, term_vectors, topic_vectors
from skemb.embedder._model import EmbedderModel
from skemb.embedder._passages import shuffled_passages
from skemb.embedder._spelling import Spelling
from skemb.embedder._teaching import Answers, imitation
from skemb.trained.word2vec import SkipGram
from skemb.vectors._lookup import WordLookup
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors._word_model import learned_vectors

_SHORT = 20  # distinct words in a passage
_TOPIC_SHARE = 1 / 4  # of the columns
_LEAST_SPELLING_SHARE, _MOST_SPELLING_SHARE = 1 / 32, 1 / 4
_WINDOW = 24
_SPELLING_IN_WORDS = 0.5
_UNSEEN_EMPHASIS = 2.0  # over the rarest known word


class Mix(NamedTuple):
    """Short texts hold too few words to show a topic, so spelling and a teacher count more there.

    In long ones, spelling is mostly noise, and the user's own text says more than a teacher.
    """

    n_meaning: int  # columns
    n_spelling: int
    terms: float  # the weight of LSA, where that of the topics is 1
    own: float  # of those two together, where that of the teacher is 1
    spelling: float  # where that of all the rest is 1

    @classmethod
    def of(cls, n_components: int, usual_length: float, is_taught: bool) -> Mix:
        shortness = float(1 / np.hypot(1, usual_length / _SHORT))  # from 1 down to 0
        share = np.clip(shortness / 3, _LEAST_SPELLING_SHARE, _MOST_SPELLING_SHARE)
        n_spelling = max(1, int(n_components * share))
        terms, spelling = (1.1, 0.4) if is_taught else (0.8, 0.62)
        own = 2.3 - 2 * shortness
        return cls(n_components - n_spelling, n_spelling, terms, own, spelling * shortness)


def topic_settings(n_components: int) -> SkipGram:
    return SkipGram(n_components=max(1, int(n_components * _TOPIC_SHARE)), window=_WINDOW)


def learn_table(
    text: TrainingText[AnyCorpus], answers: Answers | None, n_components: int, settings: SkipGram
) -> EmbedderModel:
    """`settings` are those of the topics, with the user's seed and threads."""
    random, n_jobs = generator(settings.random_state), settings.n_jobs
    passages = shuffled_passages(text.corpus, len(text.vocabulary.words), random)
    collection = Collection.of(passages, random, n_jobs)
    mix = Mix.of(n_components, collection.usual_length, is_taught=answers is not None)

    shuffled = text._replace(corpus=passages, words=text.vocabulary.words)
    topics = topic_vectors(shuffled, collection, settings)
    terms = term_vectors(collection, mix.n_meaning - topics.shape[1], random)
    meanings = np.hstack([topics, mix.terms * terms])
    vocabulary = text.vocabulary
    if answers is not None:
        vocabulary = _with_words(vocabulary, answers.new_words)
        own = collection.bags.standardize_in_place(meanings)
        own = np.pad(own, ((0, len(answers.new_words)), (0, 0)))
        collection = collection.with_unseen_words(len(answers.new_words))
        taught = collection.bags.standardize_in_place(imitation(answers, own, collection))
        meanings = main_directions([taught, mix.own * own], collection.bags, mix.n_meaning)

    spelling = Spelling(vocabulary.words, mix.n_spelling, random, n_jobs)
    letters = spelling.word_vectors() * collection.idf[:, None]
    # Rows are balanced anyway, so this scale only shows in the cosines of single words.
    scale = _SPELLING_IN_WORDS * mix.spelling / (collection.bags.centre_in_place(letters) or 1)
    # The weights go into the table, so that pooling needs none.
    table = np.hstack([meanings, scale * letters])
    table *= collection.word_weights[:, None]
    unseen_length = _UNSEEN_EMPHASIS * scale * collection.unseen_idf**1.5
    subwords = spelling.subwords(table[:, : mix.n_meaning], vocabulary.counts, unseen_length)

    lookup = WordLookup(text.tokenizer, learned_vectors(vocabulary, table, subwords))
    pooler = Pooler.unfitted(lookup, Pooling(center=False, norm=None))
    return EmbedderModel(pooler, mix.n_meaning, mix.spelling)


def _with_words(vocabulary: Vocabulary, words: list[str]) -> Vocabulary:
    counts = np.pad(vocabulary.counts, (0, len(words)))
    return Vocabulary(vocabulary.words + words, counts, vocabulary.n_tokens)
