"""Run ELMo over an encoded corpus: to embed it, to score it, or to learn from it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skemb._native.sizes import ceil_div
from skemb._text.corpus import Corpus
from skemb.contextual._elmo_network import Network
from skemb.contextual._torch import length_batches
from skemb.trained._epochs import CurrentFit, EpochLoop, Progress

_BATCH_TOKENS = 8192
_TRAINING_LENGTH = 32  # words; gradients go no further back
_TRAINING_TOKENS = 1024
_SAMPLED_WORDS = 512
_WARM_UP = 0.03


class Sentences(NamedTuple):
    """Documents cut into nearly equal pieces, each to be read from a fresh state."""

    corpus: Corpus
    documents: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, longest: int) -> Sentences:
        n_pieces = ceil_div(corpus.lengths, longest)
        documents = np.repeat(np.arange(corpus.n_documents), n_pieces)
        piece = np.arange(len(documents)) - (np.cumsum(n_pieces) - n_pieces)[documents]
        starts, stops = (
            corpus.offsets[documents] + corpus.lengths[documents] * i // n_pieces[documents]
            for i in (piece, piece + 1)
        )
        return cls(corpus, documents, starts, stops - starts)

    def framed(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sentences' ids end to end, each between a start and an end, and their lengths."""
        spans = zip(self.starts[batch].tolist(), self.lengths[batch].tolist(), strict=True)
        ids = list[Any]()
        n_words = self.corpus.n_words
        for start, length in spans:
            ids += [n_words], self.corpus.ids[start : start + length], [n_words + 1]
        return np.concatenate(ids), self.lengths[batch] + 2


@torch.inference_mode()
def embed(network: Network, words: list[str], sentences: Sentences, pool: bool) -> np.ndarray:
    """The three layers of each token, or their means over each document."""
    corpus = sentences.corpus
    table = network.embed_words(network.spell(words))
    out = np.zeros(
        (corpus.n_documents if pool else len(corpus.ids), 3, 2 * table.shape[1]), np.float32
    )
    for batch in length_batches(sentences.lengths + 2, _BATCH_TOKENS):
        ids, lengths = sentences.framed(batch)
        tokens = table[network.tensor(ids)]
        layers = torch.stack([tokens.expand(2, -1, -1), *network.contextualize(tokens, lengths)])
        is_word = network.tensor(np.flatnonzero(ids < len(words)))
        vectors = layers.permute(2, 0, 1, 3)[is_word].flatten(2)
        for sentence, block in zip(batch, vectors.split((lengths - 2).tolist()), strict=True):
            start, document = sentences.starts[sentence], sentences.documents[sentence]
            if pool:
                out[document] += block.sum(0).cpu().numpy() / (
                    corpus.offsets[document + 1] - corpus.offsets[document]
                )
            else:
                out[start : start + len(block)] = block.cpu().numpy()
    return out


def _predictions(
    network: Network,
    characters: np.ndarray,
    classes: np.ndarray,
    sentences: Sentences,
    batch: np.ndarray,
) -> tuple[Tensor, Tensor]:
    """The top state just before each word, from both sides, and that word's softmax class."""
    ids, lengths = sentences.framed(batch)
    distinct, places = np.unique(ids, return_inverse=True)
    tokens = functional.embedding(network.tensor(places), network.embed_words(characters[distinct]))
    top = network.contextualize(tokens, lengths)[-1]
    words = np.flatnonzero(ids < sentences.corpus.n_words)
    states = functional.embedding(
        network.tensor(np.concatenate([words - 1, len(ids) + words + 1])), top.flatten(0, 1)
    )
    return states, network.tensor(np.tile(classes[ids[words]], 2))


@torch.inference_mode()
def perplexity(
    network: Network, words: list[str], classes: np.ndarray, sentences: Sentences
) -> float:
    characters = network.spell(words)
    loss = 0.0
    for batch in length_batches(sentences.lengths + 2, 2 * _TRAINING_TOKENS):
        states, targets = _predictions(network, characters, classes, sentences, batch)
        scores = functional.linear(
            states, network.weights["softmax/W"], network.weights["softmax/b"]
        )
        loss += float(functional.cross_entropy(scores, targets, reduction="sum"))
    return float(np.exp(loss / (2 * len(sentences.corpus.ids))))


@torch.enable_grad()
def train(
    network: Network,
    words: list[str],
    classes: np.ndarray,
    corpus: Corpus,
    loop: EpochLoop,
    learning_rate: float,
    random: np.random.Generator,
    current_fit: CurrentFit,
) -> list[float]:
    """Predict the next and the previous word, by Adam with a sampled softmax."""
    sentences = Sentences.of(corpus, _TRAINING_LENGTH)
    characters = network.spell(words)
    n_classes = len(network.weights["softmax/b"])
    counts = np.bincount(classes, corpus.word_counts(), n_classes) + 0.1
    network.weights["softmax/b"] += torch.tensor(
        np.log(counts / counts.sum()), dtype=torch.float32, device=network.device
    )
    inclusion = (
        np.minimum(1, _SAMPLED_WORDS * counts**0.75 / (counts**0.75).sum())
        if n_classes > _SAMPLED_WORDS
        else np.ones(n_classes)
    )
    parameters = [weight.requires_grad_() for weight in network.weights.values()]
    optimizer = torch.optim.Adam(parameters, betas=(0.9, 0.98), fused=True)
    n_seen = 0

    def batches(epoch: int) -> Iterator[list[np.ndarray]]:
        order = random.permutation(len(sentences.lengths))
        found = length_batches(
            sentences.lengths[order] + 2, min(_TRAINING_TOKENS, 64 + len(corpus.ids) // 16)
        )
        yield [order[found[i]] for i in random.permutation(len(found))]

    def step(batch: np.ndarray) -> Progress:
        nonlocal n_seen
        states, targets = _predictions(network, characters, classes, sentences, batch)
        progress = (n_seen + len(targets) / 4) / (loop.n_epochs * len(corpus.ids))
        optimizer.param_groups[0]["lr"] = learning_rate * min(progress / _WARM_UP, 1 - progress)
        n_seen += len(targets) // 2
        sampled = np.flatnonzero(random.random(n_classes) < inclusion)
        loss = _sampled_loss(network, states, targets, sampled, inclusion[sampled])
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        return Progress(float(loss.detach()) * len(targets), len(targets), len(targets) // 2)

    return loop.run(loop.in_jobs(step, batches), len(corpus.ids), "token", current_fit)


def _sampled_loss(
    network: Network, states: Tensor, targets: Tensor, sampled: np.ndarray, inclusion: np.ndarray
) -> Tensor:
    """Each sampled word stands for 1 / inclusion words in the softmax's denominator."""
    matrix = network.weights["softmax/W"]
    bias = network.weights["softmax/b"][:, None]
    others = network.tensor(sampled)
    rows, biases = (
        functional.embedding(torch.cat([targets, others]), table).split([len(targets), len(others)])
        for table in (matrix, bias)
    )
    own = (states * rows[0]).sum(1, keepdim=True) + biases[0]
    correction = torch.tensor(np.log(inclusion), dtype=torch.float32, device=network.device)
    rest = functional.linear(states, rows[1], biases[1][:, 0] - correction)
    rest = rest.masked_fill(targets[:, None] == others, -1e4)
    return -torch.cat([own, rest], 1).log_softmax(1)[:, 0].mean()
