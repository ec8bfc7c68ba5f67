"""Classifiers that say how likely a response is to be genuine, alone or after its context."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from fastnlg.io.files import FilePath
from fastnlg.neural.engine.checkpoint import Checkpoint
from fastnlg.neural.engine.token_batches import PaddedBatch
from fastnlg.neural.engine.weights import MissingWeights, Origin, import_torch, import_transformers
from fastnlg.neural.models.exchanges import Exchange, token_types

SEQUENCE_HEAD = "AutoModelForSequenceClassification"
NEXT_SENTENCE_HEAD = "AutoModelForNextSentencePrediction"


def load_classifier(model: FilePath, device: str | None, *, task: str) -> Checkpoint:
    """With its sequence-classification head or, for "relevance", else its next-sentence head."""
    name = os.fspath(model)
    config = Origin.find(name, "config.json").load("AutoConfig")
    untrained = ValueError(
        f"{name!r} has no trained head that judges {task}, so its scores would be random; train "
        f"one with fastnlg.train_dialogue_classifier(dialogues, folder, task={task!r}), and pass "
        "that folder"
    )
    if any(kind.endswith("ForSequenceClassification") for kind in config.architectures or ()):
        head = SEQUENCE_HEAD
        if config.num_labels > 2:
            raise ValueError(
                f"{name!r} has {config.num_labels} labels; pass a classifier with one, or with two "
                "of which the second means genuine"
            )
        if (taught := getattr(config, "dialogue_task", task)) != task:
            raise ValueError(f"{name!r} was trained for {taught}; pass one trained for {task}")
    elif task == "relevance" and _may_predict_next_sentence(config):
        head = NEXT_SENTENCE_HEAD
    else:
        raise untrained
    checkpoint = Checkpoint(name, head, device=device)
    try:
        _ = checkpoint.loaded
    except MissingWeights as error:
        raise untrained from error
    return checkpoint


def class_logits(
    classifier: Checkpoint,
    ids: Sequence[Sequence[int]],
    types: Sequence[Sequence[int]] | None,
    batch_size: int,
    threads: int | None,
) -> Any:
    """A tensor [sequences, labels], for at least one sequence.

    A decoder is read at its last token that is not the configuration's padding, which the
    tokeniser may not know. If there is none, each sequence is run alone.
    """
    padding = getattr(classifier.loaded.model.config.get_text_config(), "pad_token_id", None)

    def logits(model: Any, batch: PaddedBatch) -> Any:
        if padding is not None:
            batch.inputs["input_ids"].masked_fill_(batch.inputs["attention_mask"] == 0, padding)
        return model(**batch.inputs).logits.float().cpu()

    size = 1 if padding is None else batch_size
    rows = classifier.map(logits, ids, token_types=types, batch_size=size, threads=threads)
    return import_torch().stack(rows)


def probabilities(
    classifier: Checkpoint, exchanges: Sequence[Exchange], batch_size: int, threads: int | None
) -> list[float]:
    """That each response is genuine; 0 for an empty one."""
    if not (distinct := [exchange for exchange in dict.fromkeys(exchanges) if exchange.response]):
        return [0.0] * len(exchanges)
    ids = [exchange.ids for exchange in distinct]
    logits = class_logits(classifier, ids, token_types(distinct), batch_size, threads)
    # In a next-sentence head it is label 0 that means "follows".
    genuine = int(classifier.auto == SEQUENCE_HEAD)
    found = logits[:, 0].sigmoid() if logits.shape[1] == 1 else logits.softmax(1)[:, genuine]
    by_exchange = dict(zip(distinct, found.tolist(), strict=True))
    return [by_exchange.get(exchange, 0.0) for exchange in exchanges]


def _may_predict_next_sentence(config: Any) -> bool:
    return type(config) in import_transformers().MODEL_FOR_NEXT_SENTENCE_PREDICTION_MAPPING
