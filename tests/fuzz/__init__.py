"""A fuzz target for each parser and tokeniser. docs/safety.md says how to run them.

A target takes any bytes, loads them, and scores with what it loaded. It may refuse them with a
ValueError. Any other exception is a fault, and so is a score that is not finite.
"""

from fuzz import formats, models, stored, subwords, texts
from fuzz.target import TARGETS

__all__ = ["TARGETS", "formats", "models", "stored", "subwords", "texts"]
