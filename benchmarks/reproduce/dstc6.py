"""The correlations under Table 1 of D'Haro et al. (2019), with and without the outlier S_20.

    python -m benchmarks.reproduce.dstc6 DATA_FOLDER

It exits 1 unless our scores give the table's correlations to two places. The other columns need
vectors or training text that the folder lacks, so only their printed scores are correlated.
"""

import sys
import warnings

import fastnlg
from benchmarks.reproduce.rated import pair, parse_arguments, pearson, print_markdown, read_tsv

# The text is tokenised already, and the table took it as it is.
METRICS = {
    "BLEU_4": fastnlg.metric("coco_bleu4", tokenize="none"),
    "METEOR": fastnlg.metric("meteor1.5", raw_references=True),
    "ROUGE_L": fastnlg.metric("coco_rougeL", tokenize="each-space"),
    "CIDEr": fastnlg.metric("cider", tokenize="none"),
}
OUTLIER = "S_20"


def main() -> None:
    folder = parse_arguments(__doc__).data / "dstc6"
    warnings.simplefilter("ignore", fastnlg.InputWarning)
    table = read_tsv(folder / "table1.tsv")
    names, human = [row["system"] for row in table], [float(row["human_mean"]) for row in table]
    systems = {name: fastnlg.read_lines(folder / f"systems/{name}.txt") for name in names}
    references = list(zip(*map(fastnlg.read_lines, sorted(folder.glob("ref.*.txt"))), strict=True))
    ratings = dict(zip(names, human, strict=True))
    found = fastnlg.correlate(systems, references, ratings, METRICS.values(), level="system")

    rows, gaps = [], []
    for column in [name for name in table[0] if name != "system" and not name.startswith("human")]:
        printed = pearson([float(row[column]) for row in table], human, systems=names)
        theirs, shown = (printed.value, printed.without[OUTLIER]), ""
        if column in METRICS:
            result = found[METRICS[column].name]["pearson"]
            ours = result.value, result.without[OUTLIER]
            gaps += [abs(a - b) for a, b in zip(ours, theirs, strict=True)]
            shown = pair(ours)
        rows.append([column, pair(theirs), shown, printed.most_influential])
    print(f"Pearson r with the mean rating: all {len(names)} systems / without {OUTLIER}\n")
    print_markdown(["Metric", "From the printed scores", "From our scores", "Rests most on"], rows)
    if max(gaps) >= 0.005:
        sys.exit(f"a correlation differs by {max(gaps):.3f} from that of the printed scores")


if __name__ == "__main__":
    main()
