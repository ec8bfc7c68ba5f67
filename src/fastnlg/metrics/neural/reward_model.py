"""A reward model's or a classifier's opinion of each hypothesis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from fastnlg import _native
from fastnlg.core.errors import warn
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.formula import Formula
from fastnlg.core.inputs import Corpus
from fastnlg.core.registry import register
from fastnlg.core.settings import check_flag
from fastnlg.metrics.neural.base import CheckpointMetric, strings
from fastnlg.models.token_batches import Batch


@dataclass(frozen=True, kw_only=True)
class RewardModel(CheckpointMetric):
    """The logit of a sequence-classification model, such as one trained on people's preferences.

    With a chat template, the model reads the source as the user's message and the hypothesis as
    the answer. Without one, it reads them as its tokeniser joins a pair of texts. A text that is
    too long loses its beginning, with a warning. A corpus gets the mean.

    Args:
        model: A name on the Hugging Face hub, a folder, or a loaded model. There is no default.
        tokenizer: By default the one that lies with the model.
        label: For a model with several labels: the name or number of the wanted one. The score is
            its log odds against the others, or its own logit if the labels are not exclusive.
        use_source: False shows the model the hypothesis alone, as a sentiment classifier expects.
        turn_separator: What stands between the turns of a source that is a conversation. The last
            turn is the user's.

    >>> RewardModel(model="OpenAssistant/reward-model-deberta-v3-large-v2").needs_sources
    True
    """

    label: str | int | None = None
    use_source: bool = True
    turn_separator: str | None = None

    range = (-math.inf, math.inf)
    needs_references = False
    _auto = "AutoModelForSequenceClassification"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_flag("use_source", self.use_source)
        if not isinstance(self.turn_separator, str | None):
            raise TypeError(f"turn_separator is {self.turn_separator!r}; pass a string")

    @property
    def needs_sources(self) -> bool:
        return self.use_source

    def _default_name(self) -> str:
        return "reward_model"

    def _settings(self) -> dict[str, object]:
        separator = ascii(self.turn_separator) if self.turn_separator else None
        return {**super()._settings(), "turn_separator": separator}

    def _formula(self) -> Formula:
        return Formula("mean", columns=["logit"])

    def _rows(self, corpus: Corpus, threads: int) -> _native.Rows:
        config = self._checkpoint.loaded.model.config
        label, padding = (
            self._label(config),
            getattr(config.get_text_config(), "pad_token_id", None),
        )
        exclusive = config.num_labels > 1 and config.problem_type in (
            None,
            "single_label_classification",
        )

        def logits(model: Any, batch: Batch) -> list[float]:
            # A decoder is read at its last token that is not the configuration's padding.
            if padding is not None:
                batch.inputs["input_ids"].masked_fill_(batch.inputs["attention_mask"] == 0, padding)
            found = model(**batch.inputs).logits.float()
            own = found[:, label].clone()
            if exclusive:
                found[:, label] = -math.inf
                own -= found.logsumexp(-1)
            return list(own.tolist())

        ids, types = self._encode(corpus)
        size = 1 if padding is None else self.batch_size
        scores = self._checkpoint.map(
            logits, ids, token_types=types, batch_size=size, threads=threads
        )
        return fixed_rows(self.name, [scores])

    def _label(self, config: Any) -> int:
        if self.label is None and config.num_labels == 1:
            return 0
        for number, name in config.id2label.items():
            if str(self.label).lower() in (str(number), name.lower()):
                return int(number)
        names = ", ".join(config.id2label.values())
        raise ValueError(f"label is {self.label!r}; pass the model's label to reward, from {names}")

    def _encode(self, corpus: Corpus) -> tuple[list[list[int]], list[list[int]] | None]:
        """The ids of each segment, and their token types if the model reads those."""
        checkpoint, tokenizer = self._checkpoint, self._checkpoint.loaded.tokenizer
        columns = [corpus.sources, corpus.hypotheses] if self.use_source else [corpus.hypotheses]
        self._check_texts(*columns)
        # Tokenisers refuse lone surrogates.
        texts = [[t.encode(errors="replace").decode() for t in strings(c)] for c in columns]
        types = None
        if tokenizer.chat_template and self.use_source:
            chats = list(map(self._messages, *texts))
            ids = checkpoint.encode(tokenizer.apply_chat_template(chats, tokenize=False))
        else:
            encoded = tokenizer(*texts, verbose=False)
            ids, types = encoded["input_ids"], encoded.get("token_type_ids")

        limit = checkpoint.max_length
        if cut := sum(len(own) > limit for own in ids):
            warn(
                f"{self.name}: {cut} of {len(ids)} segments are longer than the {limit} tokens "
                "that the model reads, and lose their beginning; shorten the texts or the sources"
            )

        def fitted(own: list[int], filler: int) -> list[int]:
            """The first token stays, since it is often the one that the model is read at."""
            return own[:1] + own[1:][1 - limit :] or [filler]

        ids = [fitted(own, tokenizer.eos_token_id or 0) for own in ids]
        return ids, types and [fitted(own, 0) for own in types]

    def _messages(self, source: str, hypothesis: str) -> list[dict[str, str]]:
        turns = [
            *(source.split(self.turn_separator) if self.turn_separator else [source]),
            hypothesis,
        ]
        return [
            {"role": "assistant" if (len(turns) - place) % 2 else "user", "content": turn}
            for place, turn in enumerate(turns)
        ]


register("reward_model", RewardModel)
