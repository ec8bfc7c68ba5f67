"""Write unicode_ranges.inc from the `regex` package, whose classes sacrebleu's `intl` uses."""

from itertools import groupby
from pathlib import Path

import regex

UNSPACED = ["Han", "Hiragana", "Katakana", "Bopomofo", "Thai", "Lao", "Khmer", "Myanmar", "Yi"]
PROLONGED_SOUND_MARKS = "\u30fc\uff70\uff9e\uff9f"  # Used in kana, but of the Common script.

# In the order of the bits of unicode::Property.
PROPERTIES = [
    r"[[\p{L}\p{M}]--\p{Default_Ignorable_Code_Point}]",
    r"\p{N}",
    r"\p{P}",
    r"\p{S}",
    "[" + "".join(rf"\p{{Script={name}}}" for name in UNSPACED) + PROLONGED_SOUND_MARKS + "]",
    r"\p{Cased}",
    r"\p{Case_Ignorable}",
]


def main() -> None:
    characters = "".join(map(chr, range(0x110000)))
    flags = bytearray(len(characters))
    for bit, pattern in enumerate(PROPERTIES):
        for match in regex.finditer(pattern, characters, regex.VERSION1):
            flags[match.start()] |= 1 << bit

    entries, first = [], 0
    for value, run in groupby(flags):
        entries.append(f"0x{first:x}{value:02x},")
        first += len(list(run))

    lines = [f"// Written by {Path(__file__).name} from regex {regex.__version__}."]
    lines += [" ".join(entries[at : at + 8]) for at in range(0, len(entries), 8)]
    Path(__file__).with_name("unicode_ranges.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
