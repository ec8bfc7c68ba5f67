"""Train the classifiers of DEB, USR and USL-H on plain dialogues.

    python examples/train_dialogue.py DIALOGUES FOLDER [--model NAME] [--examples N] [--seed N]

DIALOGUES is a text file with one turn a line, and an empty line after each dialogue. The
classifiers go to FOLDER/relevance and FOLDER/validity.
"""

import argparse
from itertools import groupby
from pathlib import Path

import fastnlg
from fastnlg.base.progress import showing_progress


def read_dialogues(path: Path, encoding: str = "utf-8") -> list[list[str]]:
    lines = map(str.strip, fastnlg.read_lines(path, encoding=encoding))
    return [list(turns) for filled, turns in groupby(lines, key=bool) if filled]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("dialogues", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--model", help="the encoder to start from")
    for flag in ("--examples", "--epochs", "--max-length", "--batch-size", "--seed"):
        parser.add_argument(flag, type=int)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--device")
    options = vars(parser.parse_args(argv))
    folder = options.pop("folder")
    try:
        dialogues = read_dialogues(options.pop("dialogues"), options.pop("encoding"))
        for task in ("relevance", "validity"):
            with showing_progress():
                accuracy = fastnlg.train_dialogue_classifier(
                    dialogues, folder / task, task=task, **options
                )
            print(f"{folder / task}: {accuracy:.1%} right on held-out dialogues")
    except (OSError, ValueError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
