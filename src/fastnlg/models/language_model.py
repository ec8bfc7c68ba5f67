"""What metrics need of a language model, whether it counts n-grams or runs a network."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from fastnlg.base.arrays import Integers, Values
from fastnlg.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from typing_extensions import Self


class Losses(NamedTuple):
    """How well a model predicts each of some texts.

    Attributes:
        nats: The negative natural logarithm of each text's probability.
        units: Its length in the unit that was asked for, and at least 1.
        tokens: How many tokens were predicted. With none, `nats` is that of one blind guess.
        unknown: How many of those tokens the model does not know.
        notices: How many texts failed each of the tests on input.
    """

    nats: Values
    units: Integers
    tokens: Integers
    unknown: Integers
    notices: dict[str, int]


class LanguageModel(ABC):
    """The protocol of the `lm` of Perplexity, CrossEntropy, Fluency, Style and AMFM.

    Attributes:
        native: A table that kernels can read. If it is None, metrics call `losses` instead.
        units: What a loss can be counted per.
        expects_decoded: Whether it is known to have learnt no subword pieces or special tokens.
    """

    native: Any
    units: ClassVar[tuple[str, ...]] = ("token",)
    expects_decoded: bool = False

    @property
    @abstractmethod
    def signature(self) -> str:
        """The weights, and how the model reads text."""

    @property
    @abstractmethod
    def vocabulary_size(self) -> int:
        """How many tokens the model chooses among."""

    @abstractmethod
    def losses(self, texts: list[str], per: str, threads: int | None) -> Losses:
        """Score each text."""

    @abstractmethod
    def tokenizer_for(self, language: str | None) -> Tokenizer:
        """The steps that the model applies to text in that language."""

    @abstractmethod
    def with_tokenizer(self, tokenizer: Tokenizer) -> Self:
        """The model with these steps in place of its own, or a ValueError if it has no others."""
