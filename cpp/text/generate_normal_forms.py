"""Write normal_forms.inc from the `unicodedata2` package, which has the latest Unicode data."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from textwrap import fill

import unicodedata2 as ucd

FORMS = ("NFC", "NFD", "NFKC", "NFKD")  # In the order of NormalForm.
MAY_JOIN = 1 << len(FORMS)
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
HANGUL_VOWELS_AND_FINALS = {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}


def array(name: str, kind: str, values: Iterable[int]) -> str:
    return f"constexpr {kind} {name}[] = {{\n{fill(' '.join(f'{v:#x},' for v in values), 100)}\n}};"


def main() -> None:
    mappings, pool, pairs = [], [], {}
    for code in range(0x110000):
        fields = ucd.decomposition(chr(code)).split()
        if not fields or code in HANGUL_SYLLABLES:
            continue
        compatible = fields[0].startswith("<")
        parts = [int(field, 16) for field in fields[compatible:]]
        mappings.append(code << 32 | len(pool) << 8 | len(parts) << 1 | compatible)
        pool += parts
        if not compatible and ucd.normalize("NFC", chr(code)) == chr(code):
            pairs[parts[0], parts[1]] = code
    seconds = {second for _, second in pairs} | HANGUL_VOWELS_AND_FINALS

    def facts(code: int) -> int:
        text = chr(code)
        flags = sum((ucd.normalize(form, text) != text) << bit for bit, form in enumerate(FORMS))
        may_join = ord(ucd.normalize("NFD", text)[0]) in seconds
        return (flags | MAY_JOIN * may_join) << 8 | ucd.combining(text)

    runs = [next(run) << 16 | value for value, run in groupby(range(0x110000), facts)]
    compositions = sorted(a << 42 | b << 21 | code for (a, b), code in pairs.items())
    lines = [
        f"// Written by {Path(__file__).name} from Unicode {ucd.unidata_version}.",
        array("kRuns", "uint64_t", runs),
        array("kMappings", "uint64_t", mappings),
        array("kMapped", "uint32_t", pool),
        array("kCompositions", "uint64_t", compositions),
    ]
    Path(__file__).with_name("normal_forms.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
