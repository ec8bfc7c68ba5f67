"""GPTScore (Fu et al. 2023)."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from fastnlg import _native
from fastnlg.core.errors import warn
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.formula import Formula
from fastnlg.core.inputs import Corpus
from fastnlg.core.notices import NOTICES, Notice
from fastnlg.core.registry import register
from fastnlg.core.storage import fingerprint
from fastnlg.metrics.neural.base import CheckpointMetric, ContextMetric, strings
from fastnlg.metrics.neural.turns import shown_separator
from fastnlg.models.checkpoint import Pretrained
from fastnlg.models.exchanges import CONTEXT_SHARE
from fastnlg.models.neural_lm import DEFAULT_LM, NeuralLM

TEMPLATES = {
    "dialogue": "A conversation in which each reply is {aspect}.\n{source}\n",
    "question": (
        "A conversation:\n{source}\n{hypothesis}\nQuestion: Is the last reply {aspect}?\nAnswer:"
    ),
    "summary": "Write a summary that is {aspect}.\n{source}\nSummary:",
    "paraphrase": "Say it again in a way that is {aspect}.\n{reference} In other words,",
}
ANSWER = "Yes"
_FIELD = re.compile(r"\{(aspect|source|reference|hypothesis)\}")
# Tokens merge across joins, so a prompt's length is not quite the sum of its pieces'.
_MARGIN = 4

NOTICES["prompt_lost"] = Notice(
    "have a hypothesis so long that the model reads its end without the instruction; pass a model "
    "that reads more"
)


@dataclass(frozen=True, kw_only=True)
class GPTScore(CheckpointMetric, ContextMetric):
    """The mean log probability of a text's tokens, after an instruction that names an aspect.

    It is in nats, and a corpus gets the mean of its segments. With several references the best
    counts.

    Args:
        model: A causal language model: a name on the hub, a folder, or a loaded model.
        aspect: Words that follow "that is", such as "factual" or "engaging".
        template: "dialogue", "question" or "summary", which read the source; "paraphrase", which
            reads the references; or your own text, with one {source} or {reference}, and {aspect}
            if you like. If it has {hypothesis}, what is scored is the answer "Yes".
        turn_separator: What stands between turns besides a line break, such as "|||".

    >>> gptscore = GPTScore(model="distilbert/distilgpt2")
    >>> result = gptscore.corpus(["I'm fine.", "Fine I'm."], sources=["How are you?"] * 2)
    >>> bool(result.segments[0] > result.segments[1])
    True
    """

    model: Pretrained = DEFAULT_LM
    aspect: str = "relevant and natural"
    template: str = "dialogue"

    range = (-math.inf, 0.0)
    _auto = "AutoModelForCausalLM"

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("aspect", "template"):
            if not isinstance(getattr(self, option), str):
                raise TypeError(f"{option} is {getattr(self, option)!r}; pass a string")
        if sum(map(_FIELD.findall(self._template).count, ("source", "reference"))) != 1:
            raise ValueError(
                f"template is {self.template!r}; choose from {', '.join(TEMPLATES)}, or pass a "
                "text that has either {source} or {reference}, once"
            )
        if unknown := re.findall(r"\{\w+\}", _FIELD.sub("", self._template)):
            warn(
                f"{self.name}: the model reads {unknown[0]} as it stands; a template's fields are "
                "{aspect}, {source}, {reference} and {hypothesis}"
            )
        if self.aspect != GPTScore.aspect and "{aspect}" not in self._template:
            warn(f"{self.name}: the template has no {{aspect}}, so aspect= has no effect; add it")

    @property
    def needs_references(self) -> bool:
        return "{reference}" in self._template

    @property
    def needs_sources(self) -> bool:
        return "{source}" in self._template

    @property
    def _template(self) -> str:
        return TEMPLATES.get(self.template, self.template)

    @cached_property
    def _lm(self) -> NeuralLM:
        return NeuralLM(self.model, self.tokenizer, device=self.device, batch_size=self.batch_size)

    def _settings(self) -> dict[str, object]:
        """The digest stands for the wording, with the aspect."""
        kind = self.template if self.template in TEMPLATES else "own"
        wording = fingerprint(ascii([self._template, self.aspect]).encode())
        separator = shown_separator(self.turn_separator)
        return {"model": self._lm, "template": kind, "prompt": wording, "turn_separator": separator}

    def _formula(self) -> Formula:
        return Formula("mean", columns=["gptscore"])

    def _read(self, corpus: Corpus, threads: int) -> tuple[_native.Rows, dict[str, int]]:
        import numpy as np

        hypotheses = [text.strip() for text in strings(corpus.hypotheses)]
        given = self._sources(corpus) if self.needs_sources else strings(corpus.references)
        starts = range(len(given) + 1) if self.needs_sources else corpus.reference_starts()
        texts = [hypotheses[row] for row, ends in enumerate(pairwise(starts)) for _ in range(*ends)]
        given, cut, overflows = self._shortened([text.strip() for text in given], texts)

        prompts = list(map(self._prompt, given, texts))
        scored = [ANSWER] * len(texts) if "{hypothesis}" in self._template else texts
        space = "" if self._template[-1].isspace() else " "
        found = self._lm.likelihoods([space + text for text in scored], prompts, threads=threads)
        # An empty text would look certain, so it counts as one token that is guessed blindly.
        blind_guess = -math.log(self._checkpoint.loaded.vocabulary_size)
        empty = np.logical_or([not text for text in texts], found.tokens == 0)
        means = np.where(empty, blind_guess, found.log_probs / np.maximum(found.tokens, 1))

        firsts = list(starts)[:-1]
        marks = {"context_cut": cut, "prompt_lost": overflows}
        notices = {k: int(np.logical_or.reduceat(own, firsts).sum()) for k, own in marks.items()}
        return fixed_rows(self.name, [np.maximum.reduceat(means, firsts)]), notices

    def _prompt(self, given: str, hypothesis: str) -> str:
        """In one pass, so that braces in a text stay text."""
        values = {"aspect": self.aspect, "hypothesis": hypothesis}
        return _FIELD.sub(lambda field: values.get(field[1], given), self._template)

    def _shortened(
        self, given: list[str], texts: list[str]
    ) -> tuple[list[str], list[bool], list[bool]]:
        """The newest part of each that fits the model; which were cut; which still do not fit."""
        checkpoint = self._checkpoint
        [instruction] = checkpoint.encode([self._prompt("", "")])
        room = max(checkpoint.max_length - len(instruction) - _MARGIN, 0)
        kept, cut, overflows = [], [], []
        for whole, ids, text in zip(given, *map(checkpoint.encode, (given, texts)), strict=True):
            size = min(len(ids), max(room - len(text), room // CONTEXT_SHARE))
            cut.append(size < len(ids))
            overflows.append(size + len(text) > room)
            newest = ids[len(ids) - size :]
            kept.append(checkpoint.loaded.tokenizer.decode(newest).strip() if cut[-1] else whole)
        return kept, cut, overflows


register("gptscore", GPTScore)
