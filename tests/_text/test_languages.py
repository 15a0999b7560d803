import pickle
from collections import Counter
from unicodedata import combining

import pytest
import Stemmer

from skemb import BM25Ranker, TfIdf
from skemb._parameters import STOP_LANGUAGES
from skemb._text import batches, languages, numbering
from tests._text.tokens import tokenize, tokens_of
from tests.addresses import train_and_test


@pytest.mark.parametrize(
    ("language", "text", "stems"),
    [
        ("english", "Running runs generously ﬂies", "run run generous fli"),
        ("french", "Continuellement chevaux", "continuel cheval"),
        ("german", "Häuser STRASSEN Straße", "haus strass strass"),
        ("spanish", "canciones canción", "cancion cancion"),
        ("russian", "Книгами книги", "книг книг"),
        ("turkish", "KİTAPLARI kitapları IŞIK", "kitap kitap ışık"),
        ("greek", "λόγος ΛΟΓΟΙ", "λογ λογ"),
    ],
)
def test_worked_stems(language, text, stems):
    assert tokens_of(text, stemmer=language) == stems


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_stemmer_takes_any_token(language):
    odd = ["a\0b", "\ud800s"]
    [tokens, ids] = tokenize([[*odd, "s", "😀", "猫", "x" * 1000], [-1, 20]], stemmer=language)
    assert tokens[:2] == odd
    assert len(tokens) == 6
    assert ids == tokenize([[-1, 20]])[0]


@pytest.mark.parametrize("language", STOP_LANGUAGES)
def test_every_stop_list_drops_its_own_words(language):
    assert language in Stemmer.algorithms()
    words = sorted(word for word in languages.stop_list(language) if not combining(word[0]))
    assert len(words) > 20
    assert tokenize(["\n".join([*words, "zzzz"])], stop_words=language) == [["zzzz"]]


def test_stop_words_are_dropped_before_stemming():
    assert tokens_of("This was being willed", stop_words=("was", "will"), stemmer="english") == (
        "this be will"
    )
    assert tokens_of("L’homme était aujourd'hui ici", stop_words="french") == "homme"


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_it_equals_stemming_each_token(n_jobs, monkeypatch):
    texts, stem = train_and_test()[0]["text"][:300], Stemmer.Stemmer("english").stemWords
    stemmed = [stem(tokens) for tokens in tokenize(texts, stop_words="english")]
    expected = TfIdf(ngram_range=(1, 2), min_df=2).fit_transform(stemmed)
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 5000)
    monkeypatch.setattr(numbering, "_TABLE_SPELLINGS", 1000)
    monkeypatch.setattr(languages, "_REMEMBERED", 500)
    options = {"stop_words": "english", "stemmer": "english", "n_jobs": n_jobs}
    model = TfIdf(ngram_range=(1, 2), min_df=2, **options)
    assert (model.fit_transform(texts) != expected).nnz == 0
    assert (pickle.loads(pickle.dumps(model)).transform(texts) != expected).nnz == 0


def test_each_spelling_is_stemmed_once(monkeypatch):
    seen = Counter()

    class Counting(Stemmer.Stemmer):
        def stemWords(self, words):
            seen.update(words)
            return super().stemWords(words)

    monkeypatch.setattr(Stemmer, "Stemmer", Counting)
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 100)
    ranker = BM25Ranker(stemmer="english").fit(["The cats ran", "cats run"] * 50)
    assert ranker.search(["cats running"] * 50, k=1).indices.tolist() == [[1]] * 50
    assert seen["cats"] == seen["running"] == 1


@pytest.mark.parametrize("options", [{"stemmer": "klingon"}, {"stop_words": "tamil"}])
def test_an_unknown_language_is_refused_with_the_known_ones(options):
    with pytest.raises(ValueError, match=r"one of the languages arabic, .*french"):
        TfIdf(**options).fit(["a b"])
    with pytest.raises(ValueError, match="sees no words"):
        TfIdf(analyzer="char", stemmer="english").fit(["a b"])
