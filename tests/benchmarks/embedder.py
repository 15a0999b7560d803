"""TextEmbedder, alone and taught: its quality beside every other model's, and its speed."""

import pickle
import time

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skemb
from skemb.contextual._row_cache import ROWS
from tests.benchmarks import data
from tests.benchmarks.document_scores import LABELLED_SCORES, five_scores, labelled_scores
from tests.benchmarks.harness import THREADS, latency, measure, print_table

HELD_OUT = ["imdb", "fr_amazon_polarity", "zh_sib200", "ja_sib200"]
OTHERS = "TfIdf LSA PPMIVectorizer SkipGram CBOW FastTextEmbedder GloVe Doc2Vec".split()


def beginnings(texts):
    return [text[:1000] for text in texts]


def models():
    found = {
        "TextEmbedder": skemb.TextEmbedder(),
        "TextEmbedder, taught": skemb.TextEmbedder(skemb.BertEmbedder()),
        "BertEmbedder": make_pipeline(FunctionTransformer(beginnings), skemb.BertEmbedder()),
    }
    found |= {name: getattr(skemb, name)() for name in OTHERS}
    for model in found.values():
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
    return found


def scores(folder):
    print_table("Model", {name: five_scores(folder, model) for name, model in models().items()})


def held_out(folder):
    for name in HELD_OUT:
        rows = {
            title: dict(zip(LABELLED_SCORES, labelled_scores(folder, name, model), strict=True))
            for title, model in models().items()
            if title.startswith(("TextEmbedder", "TfIdf", "SkipGram"))
        }
        print_table(name, rows)


class TimedTeacher(skemb.BertEmbedder):
    seconds = 0.0

    def _transform(self, X):
        ROWS.clear()
        start = time.perf_counter()
        rows = super()._transform(X)
        TimedTeacher.seconds += time.perf_counter() - start
        return rows


def fit(folder):
    corpora = {name: data.texts(folder, name) for name in ("banking77", "ag_news_7600", "imdb")}
    skemb.TextEmbedder(skemb.BertEmbedder()).fit(corpora["banking77"][:400])  # loads everything
    rows = {}
    for name, texts in corpora.items():
        plain, alone, taught = (
            measure(lambda model=model, texts=texts: model.fit(texts))[1]
            for model in (
                skemb.SkipGram(n_jobs=THREADS),
                skemb.TextEmbedder(n_jobs=THREADS),
                skemb.TextEmbedder(TimedTeacher(), n_jobs=THREADS),
            )
        )
        rows[name] = {
            "SkipGram": plain["Seconds"],
            "Alone": alone["Seconds"],
            "Ratio": f"{alone['Seconds'] / plain['Seconds']:.1f}x",
            "Taught": taught["Seconds"],
            "The teacher's part": TimedTeacher.seconds,
            "Peak MB, SkipGram": plain["Peak MB"],
            "Peak MB, alone": alone["Peak MB"],
        }
        TimedTeacher.seconds = 0.0
    print_table("Seconds of a fit", rows)


def transform(folder):
    """model2vec gets a random table of our width over the teacher's pieces, and whole texts."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    pieces = Tokenizer.from_pretrained(skemb.BertEmbedder().model)
    pieces.no_padding()
    pieces.no_truncation()
    table = np.random.default_rng(0).random((pieces.get_vocab_size(), 256), np.float32)
    peer, rows = StaticModel(table, pieces, normalize=True), {}
    for name, n_for_teacher in (("banking77", 1500), ("ag_news_7600", 400), ("imdb", 80)):
        texts = data.texts(folder, name)[:20_000]
        train, test = texts[::2], texts[1::2]
        model, teacher = skemb.TextEmbedder(n_jobs=THREADS).fit(train), TimedTeacher().fit(train)
        stored = pickle.dumps(model)

        def per_text(embed, batch):
            embed(batch)
            return latency(lambda: embed(batch))["Microseconds"] / len(batch)

        def encode(batch):
            return peer.encode(batch, max_length=None)

        def single(embed, batch=test[:1]):
            return latency(lambda: embed(batch))["Microseconds"]

        ours = per_text(model.transform, test)
        rows[name] = {
            "µs a text": ours,
            "model2vec": f"{per_text(encode, test) / ours:.1f}x",
            "The teacher": f"{per_text(teacher.transform, test[:n_for_teacher]) / ours:.0f}x",
            "One text, µs": single(model.transform),
            "model2vec's, µs": single(encode),
            "Pickle, MB": len(stored) / 2**20,
            "Loading, ms": single(pickle.loads, stored) / 1000,
        }
    print_table("transform", rows)


BENCHMARKS = [scores, held_out, fit, transform]
