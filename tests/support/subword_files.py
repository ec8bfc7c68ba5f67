"""Small made-up tokenisers and encoders, in the files that Hugging Face's libraries save."""

import base64
import io
import json
import random
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from strategies import PIECES, awkward_texts

HARBOUR = Path(__file__).parents[2] / "examples/harbour"
PROSE = [
    line
    for name in ("reference", "fluent", "source")
    for line in (HARBOUR / f"{name}.txt").read_text(encoding="utf-8").splitlines()
]
BERT = {
    "type": "BertNormalizer",
    "clean_text": True,
    "handle_chinese_chars": True,
    "strip_accents": None,
    "lowercase": True,
}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}


def added(id_, content, **flags):
    off = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": id_, "content": content, "special": True, **off, **flags}


def _frequent_parts(count):
    """Of the words of the examples, in both cases. Some characters stay unknown."""
    words = " ".join([*PROSE, *map(str.lower, PROSE)]).split()
    parts = Counter(w[a:b] for w in words for a in range(len(w)) for b in range(a + 1, len(w) + 1))
    odd = [piece for piece in PIECES[::2] if piece.isprintable() and " " not in piece]
    return list(dict.fromkeys([*odd, *(part for part, _ in parts.most_common(count))]))


def word_piece(size=600, **changes):
    parts = _frequent_parts(size)
    pieces = ["[PAD]", "[UNK]", "[MASK]", *parts, *(f"##{part}" for part in parts[::2])]
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 30, "vocab": {p: at for at, p in enumerate(pieces)}}
    return {
        "version": "1.0",
        "added_tokens": [added(at, piece) for at, piece in enumerate(pieces[:3])],
        "normalizer": BERT,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": model,
        **changes,
    }


def unigram(size=600, **changes):
    """Its scores have one decimal, so that splits often tie."""
    parts, generator = _frequent_parts(size), random.Random(0)
    pieces = ["▁", *parts, *(f"▁{part}" for part in parts[::2])]
    scores = [[piece, round(generator.uniform(-14, -3), 1)] for piece in pieces]
    steps = [{"type": "WhitespaceSplit"}, METASPACE]
    return {
        "version": "1.0",
        "added_tokens": [added(0, "<s>"), added(1, "<unk>")],
        "normalizer": None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "Unigram", "unk_id": 1, "vocab": [["<s>", 0.0], ["<unk>", 0.0], *scores]},
        **changes,
    }


@cache
def precompiled(rule_file=None):
    """SentencePiece's own compiled rules: its default ones, or those of a TSV file."""
    import sentencepiece

    rules = {"rule_tsv": str(rule_file)} if rule_file else {"rule_name": "nmt_nfkc"}
    model = sentencepiece.SentencePieceNormalizer(**rules).serialized_model_proto()
    data = _field(_field(model, 3), 2)  # normalizer_spec.precompiled_charsmap
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}


def _field(message, number):
    """A field of a protocol buffer in which only strings come before it."""
    stream = io.BytesIO(message)

    def varint():
        [byte] = stream.read(1)
        return byte if byte < 128 else byte - 128 + 128 * varint()

    while True:
        tag, value = varint(), stream.read(varint())
        if tag >> 3 == number:
            return value


def as_json(tokenizer):
    return json.dumps(tokenizer, ensure_ascii=False).encode()


def unicode_texts(count, seed=0):
    """Prose, awkward text, and runs from random blocks of Unicode, mixed. None has a surrogate."""
    generator, texts = random.Random(seed), []
    extras = ["[MASK]", "<s>", "<unk>", "▁", "##", "  ", "\u200d", "\u0345", "\ufeff", "\ufffd"]
    for awkward in awkward_texts(count, seed):
        start = generator.randrange(generator.choice([0x3000, 0x10000, 0x20000, 0x10FF00]))
        pool = [chr(start + generator.randrange(128)) for _ in range(8)]
        pool += [awkward, *generator.sample(extras, 3), *generator.choice(PROSE).split(" ")[:4]]
        text = "".join(generator.choices([*pool, " ", " ", " "], k=generator.randrange(20)))
        texts.append(text.encode(errors="ignore").decode())
    return texts


def save_encoder(folder, tokenizer, dimensions=24):
    """The two files of an encoder that a semantic table is made from, with random weights."""
    from safetensors.numpy import save_file

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_bytes(as_json(tokenizer))
    generator, rows = np.random.default_rng(0), len(tokenizer["model"]["vocab"]) + 5
    weights = {
        "embeddings.word_embeddings.weight": generator.normal(1, 1, (rows, dimensions)),
        "embeddings.LayerNorm.weight": generator.uniform(0.5, 2, dimensions),
    }
    weights = {name: values.astype(np.float32) for name, values in weights.items()}
    save_file(weights, folder / "model.safetensors")
    return folder
