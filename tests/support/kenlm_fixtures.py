"""The KenLM binaries in fixtures/kenlm. To remake them: python kenlm_fixtures.py BUILD_BINARY"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from lm_twins import corpus, kneser_ney, to_arpa

FOLDER = Path(__file__).parents[1] / "fixtures" / "kenlm"

# KenLM's hash reads eight bytes at a time, so words have every length from 1 to 9, and more.
WORDS = "a of the tide turns harbor ferries crossing northward lighthouse-keeper's "
WORDS += "sixteen-bytes-ok marée 渡轮 😀 прилив no\xa0break wind pier coat noon"

# The order, the number of sentences, and the arguments of build_binary.
BINARIES = {
    "probing-2": (2, 20, "probing"),
    "probing-5": (5, 8, "probing"),
    "probing-3-bare": (3, 12, "-p 1.1 -v probing"),
    "probing-4-pruned": (4, 7, "-p 1.7 probing"),
    "probing-3-rest": (3, 8, "probing"),
    "probing-3-unknown": (3, 10, "probing"),
    "trie-3-unknown": (3, 10, "trie"),
    "trie-2": (2, 20, "trie"),
    "trie-3-bare": (3, 12, "-v trie"),
    "trie-4-pruned": (4, 12, "trie"),
    "trie-5-array": (5, 14, "-a 64 trie"),
    "trie-2-quantized-array": (2, 20, "-q 4 -a 22 trie"),
    "trie-3-quantized": (3, 20, "-q 6 -b 3 trie"),
    "trie-4-quantized-array": (4, 70, "-q 3 -b 5 -a 2 trie"),
    "trie-5-quantized-array": (5, 60, "-q 4 -b 4 -a 22 trie"),
}


def sentences(count, seed=0):
    words = WORDS.split(" ")
    return [
        " ".join(words[int(name[1:]) - 1] for name in sentence.split())
        for sentence in corpus(count, seed, words=len(words))
    ]


def arpa_of(name, order=None):
    """A "bare" model lacks <unk>. A "pruned" one lacks some suffixes, as SRILM's do."""
    text = sentences(BINARIES[name][1])
    if "unknown" in name:
        text = [sentence.replace("noon", "<unk>") for sentence in text]
    model = kneser_ney(text, order or BINARIES[name][0])
    if "bare" in name:
        del model[("<unk>",)]
    if "pruned" in name:
        contexts = {gram[:-1] for gram in model}
        spare = sorted(gram for gram in model if len(gram) == 3 and gram not in contexts)
        for gram in random.Random(0).sample(spare, len(spare) // 2):
            del model[gram]
    return to_arpa(model)


def build(build_binary, folder):
    for name, (order, _, arguments) in BINARIES.items():
        sources = [folder / f"{n}.arpa" for n in range(1, order + 1)]
        for n, path in enumerate(sources, 1):
            path.write_text(arpa_of(name, n), encoding="utf-8")
        rest = ["-r", " ".join(map(str, sources[:-1]))] if "rest" in name else []
        files = [sources[-1], FOLDER / f"{name}.bin"]
        subprocess.run([build_binary, *rest, *arguments.split(), *files], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        build(sys.argv[1], Path(temporary))
