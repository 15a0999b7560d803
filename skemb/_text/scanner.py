"""Cut code points into tokens."""

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel
from skemb._text.batches import LENGTH_MASK, RAW_TEXT, separator_of
from skemb._text.boundaries import continuation_end, emoji_end, suffix_end
from skemb._text.characters import (
    DIGIT,
    EMOJI,
    LETTER,
    POINT,
    PUNCTUATION,
    SIGN,
    SINGLE,
    UNSPACED,
)
from skemb._text.unspaced import SENTENCES, write_stretch
from skemb._text.writing import (
    N_TABULATED,
    PADDING,
    Tokens,
    encoding_of,
    write_plain,
    write_point,
    write_points,
    write_token,
)

BREAK = "\uffff"  # the token for punctuation, if that is asked for; Unicode keeps it for such use
_BREAK_POINT = ord(BREAK)
_WITHIN_WORDS = tuple(map(ord, "'’-‐‑"))
# A character can be in a token of its own, two pairs, a stretch and a word.
_TOKENS_PER_POINT, _BYTES_PER_POINT = 3, 5 * 4


@kernel
def find_tokens(
    utf32: bytes,
    layouts: np.ndarray,
    spans: np.ndarray,
    kinds: np.ndarray,
    encodings: np.ndarray,
    purpose: int,
    marks_breaks: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split documents that are each followed by a NUL.

    `layouts` has an item for each document. `spans` (n, 2) are the starts and ends of what is one
    token in any case, and the last lies beyond the text. Returns the tokens' bytes end to end, the
    n_tokens + 1 bounds between them, and the number of tokens up to each document.
    """
    all_points = np.frombuffer(utf32, np.uint32)[1:]  # after the byte order mark
    data = np.empty(_BYTES_PER_POINT * len(all_points) + PADDING, np.uint8)
    bounds = np.empty(_TOKENS_PER_POINT * len(all_points) + 2, np.int64)
    offsets = np.empty(len(layouts) + 1, np.int64)
    tokens, points, kinds = borrowed((Tokens(encodings, data, bounds), all_points, kinds))
    offsets[0] = bounds[0] = n_tokens = start = span = np.int64(0)
    for document, layout in enumerate(layouts):
        separator = separator_of(layout)
        stop = start + (layout & LENGTH_MASK)
        if separator == RAW_TEXT:
            while True:
                limit = min(stop, spans[span, 0])
                n_tokens = _write_text(
                    tokens, points, start, limit, kinds, purpose, marks_breaks, n_tokens
                )
                if limit == stop:
                    break
                start = spans[span, 1]
                n_tokens = write_token(tokens, points, limit, start, n_tokens)
                span += 1
        else:
            n_tokens = _write_list(tokens, points, start, stop, separator, n_tokens)
        offsets[document + 1] = n_tokens
        start = stop + 1
    return data[: bounds[n_tokens] + PADDING], bounds[: n_tokens + 1], offsets


@inlined
def _write_list(
    tokens: Tokens, points: np.ndarray, start: int, stop: int, separator: int, n_tokens: int
) -> int:
    """Returns the new count."""
    size, inside = tokens.bounds[n_tokens], 0
    for position in range(np.uint64(start), np.uint64(stop)):
        point = points[position]
        belongs = int(point != separator)
        encoding = encoding_of(tokens, point)
        size, n_tokens = write_plain(tokens, encoding, belongs, inside, size, n_tokens)
        inside = belongs
    tokens.bounds[n_tokens + 1] = size
    return n_tokens + inside


@inlined
def _write_text(
    tokens: Tokens,
    points: np.ndarray,
    position: int,
    stop: int,
    kinds: np.ndarray,
    purpose: int,
    marks_breaks: bool,
    n_tokens: int,
) -> int:
    """Returns the new count. Most characters need only the inner loop, which has no branch."""
    last_plain = DIGIT if marks_breaks else POINT
    last_after_digit = min(last_plain, PUNCTUATION)
    size, inside = tokens.bounds[n_tokens], 0  # `inside` is 1 after a character of a word
    while True:
        last = last_after_digit
        while position < stop:
            point = points[np.uint64(position)]
            kind = kinds[point]
            if kind > last or point >= N_TABULATED:
                break
            encoding = tokens.encodings[point]
            size, n_tokens = write_plain(tokens, encoding, kind & 1, inside, size, n_tokens)
            inside = kind & 1
            last = last_after_digit if kind == DIGIT else last_plain
            position += 1
        if position >= stop:
            tokens.bounds[n_tokens + 1] = size
            return n_tokens + inside

        end = continuation_end(points, position, kinds, inside)
        if end > position:
            size, inside = write_points(tokens, points, position, end, size), 1
            position = end
            continue
        if inside:
            end = suffix_end(points, position, kinds)
            n_tokens += 1
            tokens.bounds[n_tokens] = write_points(tokens, points, position, end, size)
        if end == position and kinds[points[position]] >= UNSPACED:
            end, n_tokens = write_stretch(tokens, points, position, stop, kinds, purpose, n_tokens)
        elif end == position:
            end, n_tokens = _write_symbol(
                tokens, points, position, kinds, purpose, marks_breaks, n_tokens
            )
        size, inside = tokens.bounds[n_tokens], 0
        position = end


@inlined
def _write_symbol(
    tokens: Tokens,
    points: np.ndarray,
    position: int,
    kinds: np.ndarray,
    purpose: int,
    marks_breaks: bool,
    n_tokens: int,
) -> tuple[int, int]:
    """Go past what is no word, and write it if it is a token. Returns its end and the new count."""
    kind = kinds[points[position]]
    if kind in (EMOJI, SINGLE):
        end = emoji_end(points, position, kinds)
        return end, write_token(tokens, points, position, end, n_tokens)
    if marks_breaks and PUNCTUATION <= kind <= SIGN:
        if purpose == SENTENCES:
            return position + 1, write_token(tokens, points, position, position + 1, n_tokens)
        is_between_letters = kinds[points[position - 1]] == kinds[points[position + 1]] == LETTER
        if not (is_between_letters and points[position] in _WITHIN_WORDS):
            size = write_point(tokens, _BREAK_POINT, tokens.bounds[n_tokens])
            n_tokens += 1
            tokens.bounds[n_tokens] = size
    return position + 1, n_tokens
