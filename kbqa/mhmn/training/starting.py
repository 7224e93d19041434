"""The vocabulary and the network that a training run starts from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, models

from kbqa.errors import KBQAError
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.network.encoders import load_backbone
from kbqa.mhmn.network.export import restore_weights
from kbqa.mhmn.network.mhmn import MHMN
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.examples import Example
from kbqa.mhmn.vocabulary import Vocabulary

_SPECIAL_WORDS = ("[PAD]", "[UNK]", "[MASK]")
_COMMON_WORDS = 20_000  # kept beside the training words, for questions to come
_UNKNOWN_RANGE = 0.5
_SHAPING_SETTINGS = (
    "encoder",
    "size",
    "attention_size",
    "hidden_size",
    "matching",
    "merge",
    "views",
    "loss",
)


def remembered_relations(gold_keys: Iterable[str]) -> list[str]:
    """Those asked once share a memory, which so learns how likely a new relation is."""
    return sorted(key for key, count in Counter(gold_keys).items() if key and count > 1)


def start_from_model(
    settings: Settings, remembered: Sequence[str], model: ModelFolder
) -> tuple[MHMN, Vocabulary]:
    for name in _SHAPING_SETTINGS:
        if (stored := model.manifest["settings"][name]) != getattr(settings, name):
            raise KBQAError(
                f"{model.path} was trained with {name} = {stored!r}, so training cannot go on "
                f"from it with {getattr(settings, name)!r}. Use its preset, or --init none."
            )
    both = list(dict.fromkeys([*model.vocabulary.remembered, *remembered]))
    vocabulary = Vocabulary(model.vocabulary.tokenizer, both)
    network = MHMN(settings, vocabulary, model.manifest["shape"])
    restore_weights(network, model)
    return network, vocabulary


def start_pretrained(settings: Settings, remembered: Sequence[str]) -> tuple[MHMN, Vocabulary]:
    backbone = load_backbone(settings.encoder)
    local = Path(settings.encoder) / "tokenizer.json"
    if local.parent.is_dir() and not local.is_file():
        raise KBQAError(f"{local} is missing. Save the encoder with its fast tokenizer.")
    tokenizer = (
        Tokenizer.from_file(local)
        if local.is_file()
        else Tokenizer.from_pretrained(settings.encoder)
    )
    vocabulary = Vocabulary(tokenizer, remembered)
    if not vocabulary.opening or not vocabulary.knows("[MASK]"):
        raise KBQAError(
            f"The tokenizer of {settings.encoder} adds no [CLS] or has no [MASK]. "
            "Give an encoder with BERT's special tokens."
        )
    shape = {
        "word_size": backbone.hidden_dim,
        "heads": backbone.num_heads,
        "inner_size": backbone.intermediate_dim,
        "depth": backbone.num_layers,
    }
    network = MHMN(settings, vocabulary, shape)
    network.words.set_weights([backbone.token_embedding.get_weights()[0][: vocabulary.size]])
    network.encoder.copy_from(backbone)
    network.view_encoder.copy_from(backbone)
    return network, vocabulary


def start_bilstm(
    settings: Settings, remembered: Sequence[str], examples: Sequence[Example], vectors: Any
) -> tuple[MHMN, Vocabulary]:
    counts = Counter(word for e in examples for word in e.words or e.pattern)
    paths = {path for e in examples for path in (*e.gold, *e.wrong)}
    view_words = {word for path in paths for step in path for word in " ".join(step[:3]).split()}
    # A word met once and unknown to GloVe is left to [UNK], which so gets trained.
    own = {word for word, count in counts.items() if count > 1 or word in vectors} | view_words
    common = [word for word in vectors.index_to_key[:_COMMON_WORDS] if word and word.isalnum()]
    words = list(dict.fromkeys([*_SPECIAL_WORDS, *common, *sorted(own)]))
    ids = {word: number for number, word in enumerate(words)}
    vocabulary = Vocabulary(Tokenizer(models.WordLevel(ids, unk_token="[UNK]")), remembered)

    network = MHMN(settings, vocabulary, {"word_size": vectors.vector_size})
    rng = np.random.default_rng(settings.seed)
    table = rng.uniform(-_UNKNOWN_RANGE, _UNKNOWN_RANGE, (len(words), vectors.vector_size))
    known = [number for word, number in ids.items() if word in vectors]
    table[known] = vectors.vectors[[vectors.key_to_index[words[number]] for number in known]]
    network.words.set_weights([table])
    return network, vocabulary
