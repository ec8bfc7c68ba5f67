"""Write characters.inc: how `tokenizers` treats each character, and its class in UAX #29.

`regex` must follow the same version of Unicode as the grapheme clusters of `tokenizers`. For
tokenizers 0.23 that is Unicode 17, which regex 2025.11.3 has.
"""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from textwrap import fill

import regex
import tokenizers
from tokenizers import normalizers, pre_tokenizers

SURROGATES = range(0xD800, 0xE000)
LOWEST_MARK, HIGHEST_MARK = "\u0334", "\u0345"  # Of the combining classes 1 and 240.

# In the order of Grapheme, from its second member. A later class overrides an earlier one.
GRAPHEME_CLASSES = [
    r"[\p{GCB=Control}\r\n]",
    r"\p{GCB=Prepend}",
    r"\p{GCB=SpacingMark}",
    r"\p{GCB=Extend}",
    r"\p{InCB=Extend}",
    r"\p{InCB=Linker}",
    r"\p{GCB=ZWJ}",
    r"\p{InCB=Consonant}",
    r"\p{Extended_Pictographic}",
    *(rf"\p{{GCB={name}}}" for name in ("L", "V", "T", "LV", "LVT")),
]

# The arguments are clean_text, handle_chinese_chars, strip_accents and lowercase.
clean = normalizers.BertNormalizer(True, False, False, False).normalize_str
pad = normalizers.BertNormalizer(False, True, False, False).normalize_str
strip_accents = normalizers.BertNormalizer(False, False, True, False).normalize_str
lower = normalizers.BertNormalizer(False, False, False, True).normalize_str
decompose = normalizers.NFD().normalize_str
split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str


def traits(character: str) -> int:
    """The bits of Trait."""
    words = len(split(f"a{character}a"))
    decomposes = decompose(character) != character
    among_marks = HIGHEST_MARK + character + LOWEST_MARK
    found = [
        not clean(character),
        words == 2,
        words == 3,
        pad(character) != character,
        decomposes,
        not decomposes and decompose(among_marks) != among_marks,
        not decomposes and not strip_accents(character),
        lower(character) != character,
    ]
    return sum(holds << bit for bit, holds in enumerate(found))


def array(name: str, values: Iterable[int]) -> str:
    body = fill(" ".join(f"{value:#x}," for value in values), 100)
    return f"constexpr uint64_t {name}[] = {{\n{body}\n}};"


def main() -> None:
    characters = "".join(map(chr, range(0x110000)))
    facts = [0 if ord(character) in SURROGATES else traits(character) for character in characters]
    for number, pattern in enumerate(GRAPHEME_CLASSES, 1):
        for match in regex.finditer(pattern, characters):
            facts[match.start()] = number << 8 | facts[match.start()] & 0xFF

    runs = (next(run) << 16 | value for value, run in groupby(range(len(facts)), facts.__getitem__))
    cased = (code for code, value in enumerate(facts) if value & 0x80)
    lines = [
        f"// Written by {Path(__file__).name} from tokenizers {tokenizers.__version__} "
        f"and regex {regex.__version__}.",
        array("kRuns", runs),
        array("kLowercase", (code << 32 | ord(lower(chr(code))[0]) for code in cased)),
    ]
    Path(__file__).with_name("characters.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
