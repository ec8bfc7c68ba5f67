"""Which words a hypothesis shares with its reference, for people to read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple
from unicodedata import category, east_asian_width, normalize

MAX_CHARACTERS = 1200


class Piece(NamedTuple):
    """A run of text. `match` is "phrase" within a shared bigram, "word" if shared alone, or ""."""

    text: str
    match: str = ""


def highlighted(hypothesis: str, references: Sequence[str]) -> tuple[list[Piece], list[Piece]]:
    """The hypothesis, and the reference with which it shares most words.

    >>> highlighted("The ferry left at one", ["no", "the ferry leaves at noon"])[0][:3]
    [Piece(text='The ferry', match='phrase'), Piece(text=' left ', match=''),
     Piece(text='at', match='word')]
    """
    own = _split(hypothesis)
    counts = Counter(_words(own).values())
    closest = max(
        map(_split, references),
        key=lambda other: (counts & Counter(_words(other).values())).total(),
        default=[],
    )
    return _marked(own, closest), _marked(closest, own)


def _split(text: str) -> list[str]:
    """Words and what lies between them. A wide character, as in Chinese, is a word."""

    def kind(item: tuple[int, str]) -> int:
        if not _in_word(item[1]):
            return -1
        return item[0] if east_asian_width(item[1]) == "W" else -2

    return ["".join(c for _, c in run) for _, run in groupby(enumerate(text), kind)]


def _in_word(character: str) -> bool:
    return category(character)[0] in "LMN"


def _words(parts: Sequence[str]) -> dict[int, str]:
    return {at: normalize("NFC", p).casefold() for at, p in enumerate(parts) if _in_word(p[0])}


def _marked(parts: Sequence[str], other: Sequence[str]) -> list[Piece]:
    """Matches are clipped: a word is marked no more often than the other text has it."""
    words, others = _words(parts), _words(other).values()
    spare_words, spare_pairs = Counter(others), Counter(pairwise(others))
    matches = [""] * len(parts)
    for first, second in pairwise(words):
        needed = Counter(words[at] for at in (first, second) if not matches[at])
        if spare_pairs[words[first], words[second]] and all(
            spare_words[word] >= count for word, count in needed.items()
        ):
            spare_pairs[words[first], words[second]] -= 1
            spare_words.subtract(needed)
            matches[first : second + 1] = ["phrase"] * (second + 1 - first)
    for at, word in words.items():
        if not matches[at] and spare_words[word]:
            spare_words[word] -= 1
            matches[at] = "word"

    pieces: list[Piece] = []
    room = MAX_CHARACTERS
    for match, run in groupby(range(len(parts)), matches.__getitem__):
        text = "".join(parts[at] for at in run)
        if len(text) > room:
            return [*pieces, Piece(text[:room], match), Piece(" …")]
        pieces.append(Piece(text, match))
        room -= len(text)
    return pieces
