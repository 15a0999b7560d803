"""ELMo and BertEmbedder against plain versions, and beside the static models."""

import os
import time
from collections import Counter

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

import skemb
from examples.addresses import train_and_test
from tests.benchmarks import data, quality
from tests.benchmarks.harness import (
    THREADS,
    isolated,
    latency,
    measure,
    print_comparison,
    print_table,
    status_megabytes,
)
from tests.benchmarks.trained import SPLIT

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
N_THREADS = min(THREADS, len(os.sched_getaffinity(0)))


def elmo(folder):
    from tests.contextual.plain_elmo import plain_layers

    train, test = ([SPLIT(text) for text in table["text"]] for table in train_and_test())
    model = skemb.ELMo(epochs=1, random_state=0)
    cost = measure(lambda: model.fit(train))[1]
    counts = Counter(model.vocabulary_.get(word) for words in train for word in words)
    held_out = [
        counts[model.vocabulary_.get(word)] / counts.total()
        for words in test[::4]
        for word in words
    ]
    scores = {
        "Perplexity": model.perplexity(test[::4]),
        "Unigram": float(np.exp(-np.log(held_out).mean())),
    }
    print_table("ELMo, one epoch", {"skemb": cost | scores})

    texts = [words for words in test[:700] if len(words) <= model.max_length]

    def plain():
        batches = (
            plain_layers(model.weights_, model.options_, texts[i : i + 32])
            for i in range(0, len(texts), 32)
        )
        return np.array([layers.mean(axis=(0, 1)) for batch in batches for layers in batch])

    (ours, cost), (theirs, plain_cost) = measure(lambda: model.transform(texts)), measure(plain)
    difference = {"Largest difference": float(abs(ours - theirs).max())}
    print_comparison("ELMo transform", {"skemb": cost, "padded batches": plain_cost | difference})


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


RUNTIMES = {
    "skemb": ours,
    "skemb, float32": lambda: ours(precision="float32"),
    "sentence-transformers": sentence_transformers,
    "sentence-transformers, bfloat16": lambda: sentence_transformers("bfloat16", (16, 32, 128)),
    "ONNX Runtime": onnx_runtime,
    "OpenVINO, for latency": lambda: openvino("LATENCY"),
    "OpenVINO, for throughput": lambda: openvino("THROUGHPUT"),
}


def runtime_costs(name, news, words):
    """Each task at the batch size that does best on a sample. Loading ends with the first row."""
    question = ["How far is it from Denver to Aspen?"]
    start = time.perf_counter()
    encoders = RUNTIMES[name]()
    encoders[0](question)
    costs = {"Load": {"Seconds": time.perf_counter() - start, "MB": status_megabytes("VmRSS")}}
    rows = {}
    for task, texts in {"news": news, "words": words}.items():
        sample = texts[: len(texts) // 5]
        best, *others = encoders
        if others:
            best = min(encoders, key=lambda e, s=sample: measure(lambda: e(s))[1]["Seconds"])
        rows[task], cost = measure(lambda best=best, texts=texts: best(texts), 2)
        costs[task] = {"Seconds": cost["Seconds"], "Process peak MB": status_megabytes("VmHWM")}
    return costs | {"One question": latency(lambda: encoders[0](question))}, rows


def bert(folder):
    news = data.texts(folder, "ag_news_7600")[:1500]
    words = list(dict.fromkeys(filter(str.isalpha, " ".join(news).lower().split())))[:5000]
    exported()  # so that no download is timed
    found = {name: isolated(runtime_costs, name, news, words) for name in RUNTIMES}
    exact = found["sentence-transformers"][1]
    titles = {"news": f"{len(news):,} news items", "words": f"{len(words):,} single words"}
    for task in ("news", "words", "One question", "Load"):
        table = {name: costs[task] for name, (costs, _) in found.items()}
        for name, (_, rows) in found.items():
            if task in rows:
                cosines = (normalize(rows[task]) * normalize(exact[task])).sum(axis=1)
                table[name]["Lowest cosine"] = f"{cosines.min():.5f}"
        print_comparison(f"MiniLM, {titles.get(task, task.lower())}, threads: {N_THREADS}", table)


def against_static(folder):
    models = {
        "SkipGram()": skemb.SkipGram(n_jobs=THREADS, random_state=0),
        "ELMo(epochs=3), scaled": make_pipeline(
            skemb.ELMo(epochs=3, random_state=0), StandardScaler()
        ),
        "BertEmbedder()": skemb.BertEmbedder(),
    }
    rows = {name: {} for name in models}
    for dataset in ("trec_questions", "banking77"):
        for name, model in models.items():
            accuracy, cost = measure(
                lambda m=model, d=dataset: quality.document_accuracy(folder, d, m)
            )
            rows[name] |= {dataset: accuracy, f"{dataset}, seconds": cost["Seconds"]}
    print_table("Static against contextual", rows)


BENCHMARKS = [elmo, bert, against_static]
