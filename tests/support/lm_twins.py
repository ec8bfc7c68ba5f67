"""Kneser-Ney estimation and back-off scoring in plain Python, on dictionaries of n-grams."""

import random
from collections import Counter
from itertools import accumulate
from math import log10


def corpus(count, seed=0, words=1500, lengths=(0, 1, 2, 5, 9, 14, 20)):
    """Sentences that share phrases, with enough rare words to estimate discounts."""
    generator = random.Random(seed)
    vocabulary = [f"w{rank}" for rank in range(words)]
    weights = list(accumulate(1 / rank for rank in range(1, words + 1)))
    return [
        " ".join(generator.choices(vocabulary, cum_weights=weights, k=generator.choice(lengths)))
        for _ in range(count)
    ]


def discounts(counts):
    n = Counter(counts)
    if n[1] and n[2] and n[3]:
        y = n[1] / (n[1] + 2 * n[2])
        found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(found) > 1e-9:
            return [0, *found]
    return [0, 0.5, 1, 1.5]


def kneser_ney(sentences, order, prune=(0,)):
    """{n-gram: (log10 probability, back-off)}"""
    counts = Counter({("<unk>",): 0})
    for sentence in sentences:
        words = ("<s>", *sentence.split(), "</s>")
        for n in range(1, order + 1):
            counts.update(words[at : at + n] for at in range(len(words) - n + 1))
    counts[("<s>",)] = 0
    preceded = Counter(gram[1:] for gram in counts)
    adjusted = {gram: preceded[gram] or count for gram, count in counts.items()}
    kept = {gram for gram in counts if counts[gram] > prune[min(len(gram), len(prune)) - 1]}
    kept |= {("<unk>",), ("<s>",), ("</s>",)}

    probs, backoffs = {(): 1 / (sum(len(gram) == 1 for gram in kept) - 1)}, {}
    for n in range(1, order + 1):
        level = {gram: count for gram, count in adjusted.items() if len(gram) == n}
        taken = discounts(level.values())
        total, freed = Counter(), Counter()
        for gram, count in level.items():
            total[gram[:-1]] += count
            freed[gram[:-1]] += taken[min(count, 3)] if gram in kept else count
        backoffs |= {context: freed[context] / total[context] for context in total}
        for gram, count in level.items():
            own = (count - taken[min(count, 3)]) / total[gram[:-1]]
            probs[gram] = own + backoffs[gram[:-1]] * probs[gram[1:]]
    probs[("<s>",)] = 1
    return {gram: (log10(probs[gram]), log10(backoffs.get(gram, 1))) for gram in kept}


def token_log10_probs(model, sentence):
    def log10_prob(gram):
        if gram in model:
            return model[gram][0]
        return model.get(gram[:-1], (0, 0))[1] + log10_prob(gram[1:])

    known = [word if (word,) in model else "<unk>" for word in sentence.split()]
    words = ("<s>", *known, "</s>")
    return [log10_prob(words[max(0, end - 64) : end]) for end in range(2, len(words) + 1)]


def to_arpa(model):
    order = max(map(len, model))
    levels = [[gram for gram in model if len(gram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1))]
    for n, level in enumerate(levels, 1):
        lines += ["", f"\\{n}-grams:"]
        for gram in level:
            backoff = f"\t{model[gram][1]:.7g}" if n < order else ""
            lines.append(f"{model[gram][0]:.7g}\t{' '.join(gram)}{backoff}")
    return "\n".join([*lines, "", "\\end\\", ""])


def from_arpa(text):
    rows = [[*line.split("\t"), 0] for line in text.split("\n") if "\t" in line]
    return {tuple(row[1].split(" ")): (float(row[0]), float(row[2])) for row in rows}
