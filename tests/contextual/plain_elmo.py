"""ELMo as its paper has it: every token spelled in full, in padded batches. The tests' oracle."""

import numpy as np
import torch
from torch.nn import functional


@torch.inference_mode()
def plain_layers(weights, options, sentences):
    """For each sentence, an array of (3 layers, n_words, n_dimensions)."""
    weights = {name: torch.from_numpy(array) for name, array in weights.items()}
    lstm = options["lstm"]
    lengths = torch.tensor([len(words) + 2 for words in sentences])
    ids = np.full((len(sentences), int(lengths.max()), 50), 260)
    for row, words in zip(ids, sentences, strict=True):
        for cell, spelling in zip(
            row, [[256], *(word.encode()[:48] for word in words), [257]], strict=False
        ):
            cell[: len(spelling) + 2] = [258, *spelling, 259]
    characters = weights["char_embed"][torch.from_numpy(ids).flatten(0, 1)].transpose(1, 2)
    filters = range(len(options["char_cnn"]["filters"]))
    kernels = [
        (weights[f"CNN/W_cnn_{i}"][0].permute(2, 1, 0), weights[f"CNN/b_cnn_{i}"]) for i in filters
    ]
    x = torch.cat([functional.conv1d(characters, *kernel).amax(2).relu() for kernel in kernels], 1)
    for i in range(options["char_cnn"]["n_highway"]):
        gate, new = (
            x @ weights[f"CNN_high_{i}/W_{n}"] + weights[f"CNN_high_{i}/b_{n}"]
            for n in ("carry", "transform")
        )
        x = gate.sigmoid() * new.relu() + (1 - gate.sigmoid()) * x
    tokens = (x @ weights["CNN_proj/W_proj"] + weights["CNN_proj/b_proj"]).unflatten(
        0, ids.shape[:2]
    )

    steps, rows = torch.arange(ids.shape[1]), torch.arange(len(ids))[:, None]
    stacks = []
    for direction, order in enumerate([steps[None], (lengths[:, None] - 1 - steps) % len(steps)]):
        x, layers = tokens[rows, order], [tokens]
        for layer in range(2):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell/"
            output = run_lstm(x, *(weights[cell + name] for name in ("W_0", "B", "W_P_0")))
            x = output + x if layer and lstm["use_skip_connections"] else output
            layers.append(x[rows, order])
        stacks.append(torch.stack(layers, 1))
    return [row[:, 1 : n - 1].numpy() for row, n in zip(torch.cat(stacks, 3), lengths, strict=True)]


def run_lstm(inputs, matrix, bias, projection):
    cell, state = (torch.zeros(len(inputs), size) for size in projection.shape)
    outputs = []
    for x in inputs.unbind(1):
        admit, candidate, forget, emit = (torch.cat([x, state], 1) @ matrix + bias).chunk(4, 1)
        cell = ((forget + 1).sigmoid() * cell + admit.sigmoid() * candidate.tanh()).clamp(-3, 3)
        state = ((emit.sigmoid() * cell.tanh()) @ projection).clamp(-3, 3)
        outputs.append(state)
    return torch.stack(outputs, 1)
