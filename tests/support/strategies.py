"""Seeded random text for comparing kernels with their twins and peers."""

import random

from hypothesis import strategies as st

# The settings under which a metric reads text as its peer does, given the peer's tokeniser.
AS_CITED = {"normalize": None, "raw_references": True}

# Around the 64 positions of a mask, and around two masks.
LENGTHS = [0, 1, 2, 3, 5, 9, 20, 40, 63, 64, 65, 127, 128, 129, 200]

# What the tokenisers' rules turn on, and characters of every storage width.
PIECES = [
    *"aB z9 0.,-'\"$%()!?/:;_\t\n\r\x00\x1c\x7f",
    *["..", ",.", "-\n", "&amp;", "&lt;", "&gt;", "&quot;", "<skipped>", "'s ", "the ", "3.5"],
    *"éÉß\x85\xa0«»½²¿·žЖжΣσİıȺK\u0301\u2009\u2028—“…€、。\u3000，渡轮のーカก้٣😀𠀀𐐀\ud800",
    "a" * 15,
    "b" * 16,
    "щ" * 31,
]

awkward_text = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=60).map("".join)


def awkward_texts(count, seed=0):
    """Like `awkward_text`, but thousands a second. Each draws on a few pieces, so they interact."""
    generator = random.Random(seed)
    texts = []
    for _ in range(count):
        pieces = generator.sample(PIECES, generator.choice([2, 4, 8, 30]))
        texts.append("".join(generator.choices(pieces, k=generator.choice(LENGTHS[:-4]))))
    return texts


def word_segments(count, seed=0, max_references=3, lengths=LENGTHS):
    """Hypotheses and lists of references over so few words that n-grams repeat."""
    generator = random.Random(seed)
    hypotheses, references = [], []
    for _ in range(count):
        words = [f"w{index}" for index in range(generator.choice([1, 2, 4, 12, 60]))]
        texts = [
            " ".join(generator.choices(words, k=generator.choice(lengths)))
            for _ in range(1 + generator.randint(1, max_references))
        ]
        hypotheses.append(texts[0])
        references.append(texts[1:])
    return hypotheses, references


H = [
    "the ferry leaves the north pier at noon",
    "bring a warm coat for the crossing",
    "tickets are sold on board",
]
R = [
    "the ferry leaves the north pier at noon",
    "take a thick jacket for the trip over",
    "you can buy tickets on the boat",
]


def topical_sentences(count, seed=0):
    """Sentences that each keep to one of ten topics, and in which word order matters."""
    generator = random.Random(seed)
    sentences = []
    for _ in range(count):
        topic, word, words = generator.randrange(10), generator.randrange(40), ["the"]
        for _ in range(generator.randint(6, 14)):
            word = (word * 7 + generator.choice([1, 1, 2, 5])) % 40
            words.append(f"t{topic}w{word}")
        sentences.append(" ".join(words))
    return sentences
