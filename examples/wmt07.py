"""Fit AM-FM, then score every WMT-2007 system that has a reference with four metrics.

    python examples/wmt07.py DATA_FOLDER

The folder holds train/SRC-en*/{src,tgt}.txt and mt/wmt07-*/SRC-TGT/{ref.A.txt,systems/*.txt}.
Each target language gets its own model, so compare perplexity and AM-FM only within one.
"""

import argparse
import sys
from functools import cache
from itertools import compress
from pathlib import Path

import fastnlg

COLUMNS = ["bleu", "rouge1", "rouge2", "rougeL", "perplexity", "amfm"]


@cache
def fitted_metrics(data: Path, language: str) -> list[fastnlg.Metric]:
    pattern = "train/*/tgt.txt" if language == "en" else f"train/{language}-*/src.txt"
    lines = (line for path in sorted(data.glob(pattern)) for line in fastnlg.read_lines(path))
    # The language pairs share much of their English, and repeats upset Kneser-Ney's discounts.
    sentences = list(dict.fromkeys(lines))
    if not sentences:
        print(f"{language}: no training text, so fitting on the references", file=sys.stderr)
        return [fastnlg.Perplexity(tokenize="unicode"), fastnlg.AMFM()]
    print(f"{language}: fitting on {len(sentences):,} sentences", file=sys.stderr)
    amfm = fastnlg.AMFM.fit(sentences)
    return [fastnlg.Perplexity(lm=amfm.lm), amfm]


def score_task(data: Path, task: Path) -> None:
    references = fastnlg.read_lines(task / "ref.A.txt")
    present = [bool(reference.strip()) for reference in references]
    systems = {}
    for path in sorted(task.glob("systems/*.txt")):
        lines = fastnlg.read_lines(path)
        if len(lines) != len(references):
            sys.exit(f"{path} has {len(lines)} lines but its reference has {len(references)}")
        systems[path.stem] = list(compress(lines, present))

    metrics = [*COLUMNS[:4], *fitted_metrics(data, task.name.split("-")[1])]
    results = fastnlg.score_systems(systems, list(compress(references, present)), metrics)
    for system, scores in results.items():
        values = [*scores.values(), *scores["amfm"].parts.values()]
        cells = [f"{value.score:.4f}" for value in values]
        print(task.parent.name, task.name, system, sum(present), *cells, sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    data = parser.parse_args().data
    tasks = [path.parent for path in sorted(data.glob("mt/wmt07-*/*/ref.A.txt"))]
    if not tasks:
        parser.error(f"{data} has no mt/wmt07-*/*/ref.A.txt; docs/amfm.md gives the layout")
    print("domain", "task", "system", "segments", *COLUMNS, "am", "fm", sep="\t")
    for task in tasks:
        score_task(data, task)


if __name__ == "__main__":
    main()
