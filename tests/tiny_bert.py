"""A random BERT in a temporary folder, so that most tests download nothing."""

import atexit
import shutil
import string
import tempfile
from functools import cache

from tests.corpora import FILLERS, TOPICS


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
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    model.save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    return folder
