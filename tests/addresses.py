"""Real text for quality floors: the State of the Union passages of the quick start."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np


@cache
def train_and_test():
    """A quarter of the quick start's training passages, and half of its held-out ones."""
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "addresses.py"))
    train, test = example["train_and_test"]()
    return train[::4], test[::2]


def halves_score(model, texts):
    """The mean reciprocal rank at which each text's first half finds its second half."""
    tokens = [text.split() for text in texts]
    first = model.transform([" ".join(words[: len(words) // 2]) for words in tokens])
    second = model.transform([" ".join(words[len(words) // 2 :]) for words in tokens])
    cosines = first @ second.T
    return np.mean(1 / (cosines >= cosines.diagonal()[:, None]).sum(axis=1))
