"""What a fit of `BertEmbedder` settles, in plain values."""

from typing import NamedTuple

import numpy as np


class Settings(NamedTuple):
    """With the model and its device, all that a text's pooled layers depend on."""

    layers: tuple[int, ...]
    pooling: str
    max_length: int
    prompt: str
    precision: str


class Fingerprint(NamedTuple):
    """Tells whether a name still stands for the same model, wherever its files now lie."""

    digest: str  # of the weights and the pieces
    probe: np.ndarray  # the row of a fixed text, which shows a change in the model's options
    commit: str | None  # where the Hub keeps this very model
