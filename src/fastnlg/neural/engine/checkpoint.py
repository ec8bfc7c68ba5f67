"""A transformers model with its tokeniser: the one place where either is loaded or run."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from operator import methodcaller
from typing import Any, TypeAlias, TypeVar, cast

from fastnlg.base.progress import progress
from fastnlg.base.settings import check_choice, check_fields, check_integer, checked, thread_count
from fastnlg.base.signature import Described
from fastnlg.neural.engine.token_batches import DEFAULT_BATCH_SIZE, PaddedBatch, sorted_batches
from fastnlg.neural.engine.weights import (
    Weights,
    import_torch,
    load_weights,
    quietly,
    torch_threads,
)
from fastnlg.text.inputs import Column, as_texts, strings

# A name on the Hugging Face hub ("name@revision" for another revision), a folder, or the object.
Pretrained: TypeAlias = Any
Result = TypeVar("Result")

# For a model whose configuration and tokeniser state no limit: what T5 and XLNet were trained on.
UNDECLARED_LENGTH = 512
# transformers writes "no limit" as 1e30.
_ENDLESS = 10**9
_SURROGATE = re.compile("[\ud800-\udfff]")


def as_strings(column: Column, name: str) -> list[str]:
    """A column of texts for a model, which has a tokeniser of its own."""
    texts = as_texts(column, name)
    if texts.count_tokenized():
        raise ValueError(f"{name} holds Tokens, but a model has its own tokeniser; pass strings")
    return strings(texts)


def normalized(texts: list[str], form: str | None) -> list[str]:
    """The texts in a Unicode normal form and without a leading byte-order mark, unless it is None.

    Both steps return at once for ASCII text.
    """
    if form is None:
        return texts
    unmarked = map(methodcaller("lstrip", "\ufeff"), texts)
    return list(map(partial(unicodedata.normalize, cast("Any", form)), unmarked))


def without_surrogates(texts: Iterable[str]) -> list[str]:
    """Tokenisers refuse lone ones."""
    return [_SURROGATE.sub("\ufffd", text) for text in texts]


@dataclass(frozen=True)
class Checkpoint(Described):
    """A model and its tokeniser, loaded at first use and shared by all who name the same weights.

    Args:
        model: A name on the hub, with "@revision" if wanted; a folder; or a loaded model.
        auto: The class of transformers that loads it, which decides the head.
        tokenizer: Likewise. By default the one that lies with the model; a loaded model needs it.
        device: By default the accelerator, if there is one. A loaded model stays where it is.
        dtype: In half precision, results vary with the batch. A loaded model keeps its own.

    >>> Checkpoint("distilbert/distilgpt2", "AutoModelForCausalLM").max_length
    1024
    """

    model: Pretrained
    auto: str = "AutoModel"
    _: KW_ONLY
    tokenizer: Pretrained = None
    device: str | None = None
    dtype: str = checked("float32", check_choice, ("float32", "bfloat16", "float16", "auto"))

    def __post_init__(self) -> None:
        check_fields(self)
        for option in ("model", "tokenizer"):
            if isinstance(value := getattr(self, option), os.PathLike):
                object.__setattr__(self, option, os.fspath(value))
        if not isinstance(self.model, str):
            if not all(hasattr(self.model, own) for own in ("config", "state_dict", "base_model")):
                raise TypeError(
                    f"model is of type {type(self.model).__name__}; pass a name on the Hugging "
                    "Face hub, a folder, or a transformers model"
                )
            if self.tokenizer is None:
                raise ValueError("a loaded model needs its tokeniser; pass tokenizer= as well")
        if not (isinstance(self.tokenizer, str | None) or hasattr(self.tokenizer, "get_vocab")):
            raise TypeError(
                f"tokenizer is of type {type(self.tokenizer).__name__}; pass a name, a folder, "
                "or a transformers tokeniser"
            )

    @cached_property
    def loaded(self) -> Weights:
        """`loaded.model` and `loaded.tokenizer`. Others share them, so change neither."""
        return load_weights(self.model, self.auto, self.tokenizer, self.device, self.dtype)

    @property
    def signature(self) -> str:
        """The name and revision on the hub, or else a digest of the weights as they are now."""
        return self.loaded.signature()

    @cached_property
    def max_length(self) -> int:
        """How many tokens the model can read at once, special ones included."""
        model = self.loaded.model
        config = model.config.get_text_config()
        limits = [getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len")]
        # RoBERTa and its kin number positions from one past the id of padding.
        embeddings = getattr(model.base_model, "embeddings", None)
        table = getattr(embeddings, "position_embeddings", None)
        if table is not None and getattr(table, "padding_idx", None) is not None:
            limits.append(len(table.weight) - table.padding_idx - 1)
        limits.append(self.loaded.tokenizer.model_max_length)
        declared = [int(limit) for limit in limits if limit and 0 < limit < _ENDLESS]
        return min(declared, default=UNDECLARED_LENGTH)

    @property
    def unknown_id(self) -> int | None:
        """The unknown token. GPT-2 calls its end token "unknown" too, but never needs one."""
        tokenizer = self.loaded.tokenizer
        unknown: int | None = tokenizer.unk_token_id
        return None if unknown == tokenizer.eos_token_id else unknown

    def encode(self, texts: Iterable[str], **options: Any) -> list[list[int]]:
        """Token ids, uncut and by default without special tokens. `options` are the tokeniser's."""
        if not (legal := without_surrogates(texts)):
            return []
        options = {"add_special_tokens": False, "return_attention_mask": False, **options}
        ids: list[list[int]] = self.loaded.tokenizer(legal, verbose=False, **options)["input_ids"]
        return ids

    @contextmanager
    def inference(self, threads: int | None = None) -> Iterator[Any]:
        """Yield the model, without dropout or gradients, and afterwards restore its modes."""
        torch, weights = import_torch(), self.loaded
        with weights.lock:
            training = [module for module in weights.model.modules() if module.training]
            try:
                for module in training:
                    module.training = False
                # Not inference_mode: a buffer cached under it could never again be trained with.
                with torch.no_grad(), torch_threads(thread_count(threads)), quietly():
                    yield weights.model
            finally:
                for module in training:
                    module.training = True

    def map(
        self,
        function: Callable[[Any, PaddedBatch], Iterable[Result]],
        sequences: Sequence[Sequence[int]],
        *,
        token_types: Sequence[Sequence[int]] | None = None,
        batch_size: int = DEFAULT_BATCH_SIZE,
        threads: int | None = None,
    ) -> list[Result]:
        """One result per sequence of ids, in their order. None of them may be empty.

        `function(model, batch)` gives a result for each row of a batch, which is padded on the
        right whatever the tokeniser's padding side, so that no token's position depends on it.
        """
        check_integer("batch_size", batch_size, 1)
        results: dict[int, Result] = {}
        padding = self.loaded.tokenizer.pad_token_id
        if padding is None or padding >= self.loaded.vocabulary_size:
            padding = 0
        with self.inference(threads) as model, progress("model", len(sequences), "texts") as report:
            for batch in sorted_batches(sequences, token_types, batch_size, padding, model.device):
                self.loaded.check_ids(batch.inputs["input_ids"])
                results.update(zip(batch.rows, function(model, batch), strict=True))
                if report:
                    report(len(results))
        return [results[row] for row in range(len(sequences))]
