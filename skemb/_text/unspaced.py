"""The tokens of the scripts in which spaces do not bound words."""

import numpy as np

from skemb._native.jit import inlined
from skemb._text.boundaries import LONGEST_KATAKANA_WORD, cut_word_end, letter_end
from skemb._text.characters import HANGUL, HIRAGANA, KATAKANA
from skemb._text.writing import Tokens, write_token

# What the tokens are for, which decides whether they may overlap. Pickles hold these numbers.
COUNTS = 0  # letters and their pairs, even inside a word that was cut out with spaces
WINDOWS = 1  # the same, but such a word stands alone
SEQUENCES = 2  # no pairs, so that each character is in one token
KNOWN_WORDS = 3  # the same, and a known word is found even inside one that was cut out
SENTENCES = 4  # as SEQUENCES, and a marked break is its own punctuation mark

_LONGEST_KOREAN_WORD = 8
_LONGEST_WORD = 4


@inlined
def write_stretch(
    tokens: Tokens,
    points: np.ndarray,
    start: int,
    limit: int,
    kinds: np.ndarray,
    purpose: int,
    n_tokens: int,
) -> tuple[int, int]:
    """Write the letters of one script from `start` on. Returns their end and the new count.

    Nobody marks where words end, but a word's letters and pairs are the same wherever it stands.
    A short stretch is often a word, and is a token too.
    """
    word_end = cut_word_end(points, start, kinds)
    if start < word_end <= limit and purpose != COUNTS:
        return word_end, write_token(tokens, points, start, word_end, n_tokens)
    kind = kinds[points[start]]
    has_pairs = purpose <= WINDOWS
    # A kana is only a sound. So is a Korean syllable, unless it is a word before its particle.
    has_letters = kind not in (HIRAGANA, KATAKANA) and (has_pairs or kind != HANGUL)
    previous = position = start
    n_letters = 0
    while position < limit and kinds[points[position]] == kind:
        end = letter_end(points, position, kinds)
        if has_pairs and n_letters:
            n_tokens = write_token(tokens, points, previous, end, n_tokens)
        if has_letters:
            n_tokens = write_token(tokens, points, position, end, n_tokens)
        previous, position = position, end
        n_letters += 1
    if has_pairs:
        is_word = n_letters <= _longest_word(kind) or position == word_end
        needs_token = is_word and n_letters != 2 and not (n_letters == 1 and has_letters)
    else:
        needs_token = not has_letters
    if needs_token:
        n_tokens = write_token(tokens, points, start, position, n_tokens)
    if position < word_end <= limit:  # which goes on in another script, as 食べる does
        n_tokens = write_token(tokens, points, start, word_end, n_tokens)
    return position, n_tokens


@inlined
def _longest_word(kind: int) -> int:
    if kind == KATAKANA:
        return LONGEST_KATAKANA_WORD
    return _LONGEST_KOREAN_WORD if kind == HANGUL else _LONGEST_WORD
