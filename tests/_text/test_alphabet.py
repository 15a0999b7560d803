import numpy as np
import pytest

from skemb._text import utf8
from skemb._text.alphabet import alphabetical_order, alphabetized_text


@pytest.mark.parametrize("n_words", [0, 1, 50, 1001, 30_000])
@pytest.mark.parametrize("letters", ["ab", "\0\1a\x7fé\ud800\uffff😀", "z"])
def test_the_order_is_pythons(n_words, letters):
    random = np.random.default_rng(0)
    draws = (random.integers(len(letters), size=n) for n in random.integers(0, 25, n_words))
    words = ["".join(letters[i] for i in draw) for draw in draws]
    words[:3] = ["x" * 300 + word for word in words[:3]]
    assert [words[i] for i in alphabetical_order(words)] == sorted(words)
    text, places = alphabetized_text(utf8.pack([*words, ""]))
    ordered = utf8.unpack(text)[:-1]
    assert ordered == sorted(words)
    assert [ordered[i] for i in places] == words
