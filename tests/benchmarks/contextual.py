"""ELMo and BertEmbedder against plain versions, and beside the static models."""

import os
from collections import Counter
from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

import skemb
from examples.addresses import train_and_test
from skemb.contextual._openvino import gains_by_bfloat16
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    HEADLINE_RUNS,
    THREADS,
    latency,
    measure,
    race,
)
from tests.benchmarks.tables import report
from tests.benchmarks.trained import SPLIT

FAMILY = "Contextual models"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
N_THREADS = min(THREADS, len(os.sched_getaffinity(0)))


def elmo(folder):
    from tests.contextual.plain_elmo import plain_layers

    train, test = ([SPLIT(text) for text in table["text"]] for table in train_and_test())
    train, model = train[::4], skemb.ELMo(epochs=1, random_state=0)
    cost = measure(lambda: model.fit(train))[1]
    counts = Counter(model.vocabulary_.get(word) for words in train for word in words)
    held_out = [
        counts[model.vocabulary_.get(word)] / counts.total()
        for words in test[::4]
        for word in words
    ]
    scores = {
        "perplexity": model.perplexity(test[::4]),
        "a unigram model's": float(np.exp(-np.log(held_out).mean())),
    }
    report(
        FAMILY,
        "`ELMo`, one epoch of a quarter of the quick start's passages",
        {"skemb": cost | scores},
    )

    texts = [words for words in test[:300] if len(words) <= model.max_length]

    def plain():
        batches = (
            plain_layers(model.weights_, model.options_, texts[i : i + 32])
            for i in range(0, len(texts), 32)
        )
        return np.array([layers.mean(axis=(0, 1)) for batch in batches for layers in batch])

    (ours, cost), (theirs, plain_cost) = measure(lambda: model.transform(texts)), measure(plain)
    difference = {"largest difference": float(abs(ours - theirs).max())}
    report(FAMILY, "`ELMo.transform`", {"skemb": cost, "padded batches": plain_cost | difference})


def ours(**parameters):
    import torch

    from skemb.contextual._row_cache import ROWS

    torch.set_num_threads(N_THREADS)
    model = skemb.BertEmbedder(MINILM, **parameters).fit(["a text"])

    def encode(texts):
        ROWS.clear()
        return model.transform(texts)

    return [encode]


def sentence_transformers(dtype=None, batch_sizes=(32,)):
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(N_THREADS)
    model = SentenceTransformer(MINILM, device="cpu", model_kwargs=dtype and {"dtype": dtype})
    return [lambda texts, n=n: model.encode(texts, batch_size=n) for n in batch_sizes]


def exported():
    from huggingface_hub import hf_hub_download

    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def in_sorted_batches(run):
    """For each batch size, an encoder that sorts by the number of pieces to spare padding."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)

    def inputs(rows):
        mask = np.arange(len(rows[-1])) < np.array([*map(len, rows)])[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": ids, "attention_mask": 1 * mask, "token_type_ids": 0 * ids}

    def encode(texts, size):
        rows = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order = np.argsort([*map(len, rows)])
        starts = range(0, len(rows), size)
        batches = [inputs([rows[i] for i in order[start : start + size]]) for start in starts]
        sums = run(
            batches, lambda batch, states: np.float32(batch["attention_mask"][:, None]) @ states
        )
        return np.concatenate(sums)[np.argsort(order), 0]

    return [lambda texts, size=size: encode(texts, size) for size in (8, 32, 128)]


def onnx_runtime():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = N_THREADS
    session = onnxruntime.InferenceSession(exported(), options)
    return in_sorted_batches(
        lambda batches, pool: [pool(batch, session.run(None, batch)[0]) for batch in batches]
    )


def openvino(hint):
    from skemb.contextual._openvino import import_openvino

    library = import_openvino()
    options = {"PERFORMANCE_HINT": hint, "INFERENCE_NUM_THREADS": N_THREADS}
    queue = library.AsyncInferQueue(library.Core().compile_model(exported(), "CPU", options))

    def run(batches, pool):
        sums = {}
        queue.set_callback(
            lambda request, i: sums.update({i: pool(batches[i], request.output_tensors[0].data)})
        )
        for i, batch in enumerate(batches):
            queue.start_async(batch, i)
        queue.wait_all()
        return [sums[i] for i in range(len(batches))]

    return in_sorted_batches(run)


def runtimes():
    found = {
        "skemb": ours,
        "sentence-transformers": sentence_transformers,
        "ONNX Runtime": onnx_runtime,
    }
    if gains_by_bfloat16():
        found["sentence-transformers"] = partial(sentence_transformers, "bfloat16", (16, 32, 128))
    return found | {"OpenVINO": lambda: openvino("LATENCY") + openvino("THROUGHPUT")}


def fastest(encoders, sample):
    """A peer at the batch size and with the hint that do best on a sample."""
    return min(encoders, key=lambda encode: measure(partial(encode, sample))[1]["Seconds"])


def bert(folder):
    news = data.texts(folder, "ag_news_7600")[:500]
    words = list(dict.fromkeys(filter(str.isalpha, " ".join(news).lower().split())))[:2000]
    question = ["How far is it from Denver to Aspen?"]
    loaded = {name: load() for name, load in runtimes().items()}
    for encoders in loaded.values():
        for encode in encoders:
            encode(news[:8])
    [exact] = sentence_transformers()
    for title, texts in {"news items": news, "single words": words}.items():
        expected = normalize(exact(texts))

        def judge(rows, expected=expected):
            return {"lowest cosine": f"{(normalize(rows) * expected).sum(axis=1).min():.5f}"}

        sample = texts[: len(texts) // 3]
        works = {name: partial(fastest(own, sample), texts) for name, own in loaded.items()}
        race(FAMILY, f"`BertEmbedder`, {len(texts):,} {title}", works, HEADLINE_RUNS, judge)
    rows = {name: latency(partial(own[0], question)) for name, own in loaded.items()}
    report(FAMILY, "`BertEmbedder`, one question", rows)


def against_static(folder):
    models = {
        "SkipGram()": skemb.SkipGram(n_jobs=THREADS, random_state=0),
        "ELMo(epochs=3)": make_pipeline(skemb.ELMo(epochs=3, random_state=0), StandardScaler()),
        "BertEmbedder()": skemb.BertEmbedder(),
    }
    for name, model in models.items():
        accuracy, cost = measure(
            partial(quality.document_accuracy, folder, "trec_questions", model)
        )
        task = f"`{name}` and a classifier on trec_questions"
        report(FAMILY, task, {"skemb": cost | {"accuracy": accuracy}})


BENCHMARKS = [elmo, bert, against_static]
