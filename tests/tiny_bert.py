"""Random models in temporary folders, so that most tests download nothing."""

import atexit
import shutil
import string
import tempfile
from functools import cache

from tests.corpora import FILLERS, TOPICS, TOY, topical


def new_folder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def tiny_bert():
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    characters = string.ascii_lowercase + string.digits
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *FILLERS,
        *characters,
        *(f"##{c}" for c in characters),
    ]
    pieces = dict.fromkeys(pieces + [word for words in TOPICS.values() for word in words])
    tokenizer = Tokenizer(
        models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    sizes = {"hidden_size": 24, "intermediate_size": 16, "max_position_embeddings": 64}
    torch.manual_seed(0)
    model = BertModel(
        BertConfig(vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=2, **sizes)
    )
    folder = new_folder()
    model.save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    return folder


def spaced_tokenizer(marks_bytes):
    """One that marks the start of a word: with "Ġ" as GPT-2 does, or with "▁" as T5 does."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    if marks_bytes:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    else:
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        )
        tokenizer.post_processor = processors.TemplateProcessing(
            "$A </s>", special_tokens=[("</s>", 2)]
        )
    trainer = trainers.BpeTrainer(
        special_tokens=["<unk>", "<pad>", "</s>"],
        initial_alphabet=list(string.ascii_letters + string.digits + string.punctuation),
        show_progress=False,
    )
    tokenizer.train_from_iterator([*topical()[0], *TOY, "a café"], trainer)
    special = {"unk_token": "<unk>", "pad_token": "<pad>", "eos_token": "</s>"}
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)


@cache
def tiny_model(kind):
    """Another architecture, with weights large enough for every piece to matter."""
    import torch
    from transformers import AutoConfig, AutoModel

    tokenizer = spaced_tokenizer(marks_bytes=kind in ("gpt2", "roberta"))
    sizes = {"hidden_size": 24, "num_attention_heads": 2, "num_hidden_layers": 1}
    options = {
        "t5": {"d_kv": 8, "d_ff": 16},
        "gpt2": {"n_positions": 600},
        "roberta": {"intermediate_size": 16, "max_position_embeddings": 66},
        "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "max_position_embeddings": 64},
    }
    shared = {"vocab_size": len(tokenizer), "pad_token_id": 1, "initializer_range": 0.2}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(kind, **sizes, **shared, **options[kind]))
    model.save_pretrained(folder := new_folder())
    tokenizer.save_pretrained(folder)
    return folder


def with_modules(folder, encoder, *modules, max_seq_length=None, **options):
    """Save a sentence-transformers model, and give it back to serve as the oracle."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Transformer

    first = Transformer(encoder, max_seq_length=max_seq_length)
    peer = SentenceTransformer(modules=[first, *modules], device="cpu", **options)
    peer.save(str(folder), create_model_card=False)
    return peer
