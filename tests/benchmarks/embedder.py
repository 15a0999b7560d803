"""TextEmbedder, alone and taught: its quality beside every other model's, and its speed."""

import time
from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skemb
from skemb.contextual._row_cache import ROWS
from tests.benchmarks import data
from tests.benchmarks.document_scores import LABELLED_SCORES, five_scores, labelled_scores
from tests.benchmarks.harness import THREADS, latency, measure, race
from tests.benchmarks.tables import print_table, report

FAMILY = "Document models"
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
    corpora = {name: data.texts(folder, name) for name in ("banking77", "imdb")}
    skemb.TextEmbedder(skemb.BertEmbedder()).fit(corpora["banking77"][:400])  # loads everything
    for name, texts in corpora.items():
        models = {"skemb": skemb.TextEmbedder(), "`SkipGram`": skemb.SkipGram()}
        works = {key: partial(m.set_params(n_jobs=THREADS).fit, texts) for key, m in models.items()}
        race(FAMILY, f"`TextEmbedder.fit`, {name}", works)
        TimedTeacher.seconds = 0.0
        cost = measure(partial(skemb.TextEmbedder(TimedTeacher(), n_jobs=THREADS).fit, texts))[1]
        cost["the teacher's share"] = f"{TimedTeacher.seconds / cost['Seconds']:.0%}"
        report(FAMILY, f"`TextEmbedder.fit` with a teacher, {name}", {"skemb": cost})


def transform(folder):
    """model2vec gets a random table of our width over the teacher's pieces, and whole texts."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    pieces = Tokenizer.from_pretrained(skemb.BertEmbedder().model)
    pieces.no_padding()
    pieces.no_truncation()
    table = np.random.default_rng(0).random((pieces.get_vocab_size(), 256), np.float32)
    peer = StaticModel(table, pieces, normalize=True)
    for name, n_for_teacher in (("banking77", 500), ("imdb", 30)):
        texts = data.texts(folder, name)[:20_000]
        train, test = texts[::2], texts[1::2]
        model, teacher = skemb.TextEmbedder(n_jobs=THREADS).fit(train), TimedTeacher().fit(train)
        calls = {
            "skemb": (model.transform, test),
            "model2vec": (partial(peer.encode, max_length=None), test),
            "the teacher": (teacher.transform, test[:n_for_teacher]),
        }
        rows = {key: per_text(*call) for key, call in calls.items()}
        report(FAMILY, f"`TextEmbedder.transform`, each text of a batch, {name}", rows)
        rows = {key: per_text(embed, test[:1]) for key, (embed, _) in calls.items()}
        report(FAMILY, f"`TextEmbedder.transform`, one text, {name}", rows)


def per_text(embed, batch):
    embed(batch)
    return {"Seconds": latency(partial(embed, batch))["Seconds"] / len(batch)}


BENCHMARKS = [scores, held_out, fit, transform]
