"""Tiny pretrained encoders and labelled rows, so that training needs no download."""

import io
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import safetensors.torch
import sentencepiece
import torch

from harness import sample_texts
from tamiz_models.training import examples, splits, trainer
from tamiz_models.training.recipes import Recipe

CPU = torch.device("cpu")
WORDS = ["the", "game", "was", "good", "we", "play", "today", "new", "song"]
_SMALL = {"dimensions": 16}
OPTIONS = {
    "cnn": _SMALL | {"filters": 8},
    "transformer": {"dimensions": 128, "layers": 1, "attention_heads": 2, "hidden": 32},
    "textcnn": _SMALL | {"widths": [1, 2, 4], "filters": [8, 8, 8], "dropout": 0.1},
    "rar": _SMALL | {"hidden": 8},
    "bilstm": _SMALL | {"hidden": 8},
    "ngram-cnn": _SMALL,
    "cnn-lstm": _SMALL | {"filters": 32, "hidden": 16},
    "encoder": {},
}


def rows(count=400, seed=0):
    """A community whose one rule is that nobody says "pizza"."""
    rng = Random(seed)
    for number in range(count):
        chosen = ["pizza"] * (number % 2) + rng.choices(WORDS, k=rng.randint(5, 8) - number % 2)
        rng.shuffle(chosen)
        yield {"text": " ".join(chosen), "lang": "en", "abusive": number % 2}


@cache
def _scratch():
    return TemporaryDirectory()


@cache
def minilm():
    """A folder laid out like the pretrained MiniLM's, with random weights."""
    path, pieces = Path(_scratch().name, "minilm"), io.BytesIO()
    path.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.lower() for text in [*sample_texts(), *["pizza"] * 20]),
        model_writer=pieces,
        vocab_size=2000,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (path / "sentencepiece.bpe.model").write_bytes(pieces.getvalue())
    shapes = {
        "embeddings.word_embeddings": (2001, 128),
        "embeddings.position_embeddings": (512, 128),
        "embeddings.token_type_embeddings": (2, 128),
        **{
            f"encoder.layer.0.attention.self.{part}": (128, 128)
            for part in ("query", "key", "value")
        },
        "encoder.layer.0.attention.output.dense": (128, 128),
        "encoder.layer.0.intermediate.dense": (32, 128),
        "encoder.layer.0.output.dense": (128, 32),
    }
    torch.manual_seed(0)
    state = {f"{name}.weight": torch.randn(shape) * 0.05 for name, shape in shapes.items()}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        state[f"{name}.LayerNorm.weight"] = torch.ones(128)
    state |= {
        name.replace("weight", "bias"): torch.zeros(len(tensor)) for name, tensor in state.items()
    }
    safetensors.torch.save_file(state, path / "model.safetensors")
    return str(path)


@cache
def bert():
    """A Hugging Face folder, with random weights."""
    import transformers

    path = Path(_scratch().name, "bert")
    known = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "pizza", ".", *WORDS]
    tokens = transformers.BertTokenizer({word: token for token, word in enumerate(known)})
    tokens.save_pretrained(path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 64}
    config = transformers.BertConfig(
        vocab_size=len(known), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.BertModel(config).save_pretrained(path)
    return str(path)


def recipe(network="cnn", **changes):
    usual = {
        "network": network,
        "options": OPTIONS[network],
        "encoder": bert() if network == "encoder" else minilm(),
        "rows": 1600,
        "batch_size": 32,
        "learning_rate": 5e-3 if network in ("transformer", "encoder") else 2e-2,
        "augment": False,
    }
    return Recipe(**usual | changes)


def train(out, data=None, plan=None, report=lambda progress: None):
    fitted, held = splits.hold_out(examples.from_rows(data or rows()))
    return trainer.train(fitted, held, plan or recipe(), out, CPU, report)
