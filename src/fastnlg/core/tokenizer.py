"""The steps from a text to its tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

from fastnlg import _native
from fastnlg.core.errors import FormatError
from fastnlg.core.inputs import Column, Text, as_texts
from fastnlg.core.settings import check_choice, check_flag
from fastnlg.core.signature import Described, describe

Tokenize: TypeAlias = "str | Callable[[str], str | Iterable[Any]]"

NORMAL_FORMS = (None, "NFC", "NFD", "NFKC", "NFKD")


@dataclass(frozen=True)
class Tokenizer(Described):
    """Unicode normalisation, lower-casing, splitting and stemming, in that order.

    Args:
        scheme: The name of a built-in tokeniser, or a function that returns a text's tokens,
            either as a list or as one string with spaces between them.
        lowercase: Apply `str.lower` first.
        normalize: A Unicode normal form, such as "NFC".
        stem: Apply the Porter stemmer to tokens of more than three bytes.

    >>> Tokenizer("13a")("It costs $3.50, I think.")
    ['It', 'costs', '$', '3.50', ',', 'I', 'think', '.']
    """

    scheme: Tokenize = "13a"
    lowercase: bool = False
    normalize: str | None = None
    stem: bool = False

    def __post_init__(self) -> None:
        if not callable(self.scheme):
            check_choice("tokenize", self.scheme, _native.scheme_names())
        check_flag("lowercase", self.lowercase)
        check_choice("normalize", self.normalize, NORMAL_FORMS)
        check_flag("stem", self.stem)

    def __call__(self, text: Text) -> list[str]:
        return self.batch([text])[0]

    def batch(self, texts: Column) -> list[list[str]]:
        """The tokens of each text."""
        return self.native.tokenize(as_texts(texts, "texts"))

    @property
    def signature(self) -> str:
        """The steps in order, such as "NFC+lc+13a"."""
        steps = [
            self.normalize,
            self.lowercase and "lc",
            describe(self.scheme),
            self.stem and "stem",
        ]
        return "+".join(step for step in steps if step)

    def overridden(
        self, scheme: Tokenize | None, lowercase: bool, normalize: str | None
    ) -> Tokenizer:
        """A model's tokeniser under a metric's options, where None and False change nothing."""
        check_flag("lowercase", lowercase)
        return replace(
            self,
            scheme=self.scheme if scheme is None else scheme,
            lowercase=lowercase or self.lowercase,
            normalize=normalize or self.normalize,
        )

    def to_stored(self) -> dict[str, object]:
        """The settings as a model's file holds them. Of a function, only the name."""
        return {
            "function" if callable(self.scheme) else "scheme": describe(self.scheme),
            "lowercase": self.lowercase,
            "normalize": self.normalize,
            "stem": self.stem,
        }

    @classmethod
    def from_stored(cls, values: dict[str, Any], given: Tokenizer | None = None) -> Tokenizer:
        """The inverse of `to_stored`, unless `given` replaces it.

        A function that stands in for a stored function keeps the steps that were stored with it.
        """
        if "function" not in values:
            return given or cls(**values)
        if given is None:
            raise FormatError(
                f"its tokeniser is the function {values['function']}, which a file cannot hold; "
                "pass it again as load(path, tokenize=...)"
            )
        if not callable(given.scheme):
            return given
        return cls(
            given.scheme,
            given.lowercase or values["lowercase"],
            given.normalize or values["normalize"],
            given.stem or values["stem"],
        )

    @cached_property
    def native(self) -> _native.Tokenizer:
        name, function = ("none", self.scheme) if callable(self.scheme) else (self.scheme, None)
        return _native.Tokenizer(name, self.lowercase, self.stem, self.normalize, function)


def as_tokenizer(tokenize: Tokenize | Tokenizer) -> Tokenizer:
    return tokenize if isinstance(tokenize, Tokenizer) else Tokenizer(tokenize)
