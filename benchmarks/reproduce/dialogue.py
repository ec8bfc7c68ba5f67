"""The BLEU-4 and ROUGE-L rows of the dialogue table in Lin and Chen (2023).

    python -m benchmarks.reproduce.dialogue DATA_FOLDER

It exits 1 unless all 20 correlations come out to the printed digit.
"""

import sys
import warnings

import fastnlg
from benchmarks.reproduce.rated import parse_arguments, print_markdown, read_items

# The table split the replies at spaces, without COCO's tokeniser.
METRICS = {
    "BLEU-4": fastnlg.metric("coco_bleu4", tokenize="none"),
    "ROUGE-L": fastnlg.metric("coco_rougeL", tokenize="each-space"),
}

# The file, the rating, and Pearson / Spearman in percent for each of METRICS.
PUBLISHED = {
    "TopicalChat": ("usr_topicalchat", "overall", "21.6 / 29.6", "27.5 / 28.7"),
    "PersonaChat": ("usr_personachat", "overall", "13.5 / 9.0", "6.6 / 3.8"),
    "ConvAI2": ("grade_convai2", "coherence", "0.3 / 12.8", "13.6 / 14.0"),
    "DailyDialog": ("grade_dailydialog", "coherence", "7.5 / 18.4", "15.4 / 14.7"),
    "Empathetic": ("grade_empatheticdialogues", "coherence", "-5.1 / 0.2", "2.9 / -1.3"),
}


def main() -> None:
    data = parse_arguments(__doc__).data
    warnings.simplefilter("ignore", fastnlg.InputWarning)
    rows = []
    for name, (file, rating, *published) in PUBLISHED.items():
        items = read_items(data / f"dialogue/{file}.jsonl")
        items = [item for item in items if item["system"] != "Original Ground Truth"]
        found = fastnlg.correlate(
            [item["response"] for item in items],
            [item["references"][0] for item in items],
            [item["human"][rating] for item in items],
            METRICS.values(),
            statistics=["pearson", "spearman"],
        )
        for (label, metric), theirs in zip(METRICS.items(), published, strict=True):
            ours = " / ".join(f"{100 * result.value:.1f}" for result in found[metric.name].values())
            rows.append([name, len(items), label, theirs, ours])
    print_markdown(["Set", "Replies", "Metric", "Published", "Ours"], rows)
    if different := sum(theirs != ours for *_, theirs, ours in rows):
        sys.exit(f"{different} rows differ from the published ones")


if __name__ == "__main__":
    main()
