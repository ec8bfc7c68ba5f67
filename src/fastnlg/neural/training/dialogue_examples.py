"""Labelled examples from plain dialogues: the turns that were said, against ones that were not."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

Dialogue: TypeAlias = Sequence[str]

MOST_CONTEXT_TURNS = 3
FEWEST_WORDS = 3  # A shorter utterance may still be a valid one when corrupted.


class Example(NamedTuple):
    """`context` is None for an utterance that is judged alone."""

    context: str | None
    response: str
    genuine: bool


def relevance_examples(dialogues: Sequence[Dialogue], random: Random) -> Iterator[Example]:
    """Each reply after the turns before it, and then a reply from another dialogue in its place.

    Both kinds are drawn from the same replies, so that a reply alone says nothing of its label.
    """
    replies = [(turns, at) for turns in dialogues for at in range(1, len(turns))]
    for turns, at in random.sample(replies, len(replies)):
        context = " ".join(turns[max(0, at - random.randint(1, MOST_CONTEXT_TURNS)) : at])
        other, place = random.choice(replies)
        if other is not turns and other[place] != turns[at]:
            yield Example(context, turns[at], True)
            yield Example(context, other[place], False)


def validity_examples(dialogues: Sequence[Dialogue], random: Random) -> Iterator[Example]:
    """Each turn, and then a copy with words shuffled, dropped or repeated (Phy et al. 2020)."""
    utterances = [turn.split() for turns in dialogues for turn in turns]
    for words in random.sample(utterances, len(utterances)):
        if len(words) < FEWEST_WORDS:
            continue
        corrupted = random.choice([_shuffled, _thinned, _stuttered])(words, random)
        if corrupted != words:
            yield Example(None, " ".join(words), True)
            yield Example(None, " ".join(corrupted), False)


def _shuffled(words: list[str], random: Random) -> list[str]:
    return random.sample(words, len(words))


def _thinned(words: list[str], random: Random) -> list[str]:
    """Without up to half of its words."""
    kept = random.sample(range(len(words)), len(words) - random.randint(1, len(words) // 2))
    return [words[at] for at in sorted(kept)]


def _stuttered(words: list[str], random: Random) -> list[str]:
    """With a run of up to three words said up to three times more, about once in ten words."""
    for _ in range(1 + len(words) // 10):
        end = random.randint(1, len(words))
        run = words[max(0, end - random.randint(1, 3)) : end]
        words = words[:end] + run * random.randint(1, 3) + words[end:]
    return words


TASKS: dict[str, Callable[[Sequence[Dialogue], Random], Iterator[Example]]] = {
    "relevance": relevance_examples,
    "validity": validity_examples,
}
