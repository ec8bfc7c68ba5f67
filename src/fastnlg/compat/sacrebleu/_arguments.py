"""The flags of sacrebleu's command line. Those of a metric are stored as METRIC_parameter."""

import argparse
import os

from fastnlg.compat.sacrebleu.metrics import BLEU, CHRF, METRICS
from fastnlg.compat.sacrebleu.version import __version__

FORMATS = ("json", "text", "latex")
TEST_SET_FLAGS = ("test_set", "list", "download", "echo", "citation", "origlang", "subset")


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sacrebleu",
        description="BLEU, chrF and TER as sacrebleu gives them, computed by fastnlg.",
    )
    for add in (_input, _bleu, _chrf, _ter, _significance, _output, _test_sets):
        add(parser)
    arguments = parser.parse_args()
    if (chosen := os.environ.get("SACREBLEU_FORMAT", "").lower()) in FORMATS:
        arguments.format = chosen
    return arguments


def _input(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("refs", nargs="*", default=[], help="reference files; name them before -i and -m")
    add("--input", "-i", nargs="*", help="a file per system (default: a column of standard input)")
    add("--num-refs", "-nr", type=int, default=1, help="columns in the one reference file")
    add("--encoding", "-e", default="utf-8", help="of all input (default: utf-8)")
    add("--language-pair", "-l", dest="langpair", help="as in en-zh; chooses BLEU's tokeniser")
    add("--metrics", "-m", nargs="+", choices=[name.lower() for name in METRICS], default=["bleu"])
    add("--sentence-level", "-sl", action="store_true", help="print a score per line")
    add("--version", "-V", action="version", version=f"%(prog)s {__version__}")


def _bleu(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("BLEU").add_argument
    add(
        "--smooth-method",
        "-s",
        dest="bleu_smooth_method",
        choices=BLEU.SMOOTH_DEFAULTS,
        default="exp",
    )
    add("--smooth-value", "-sv", dest="bleu_smooth_value", type=float, help="for floor and add-k")
    add("--tokenize", "-tok", dest="bleu_tokenize", choices=BLEU.TOKENIZERS)
    add("--lowercase", "-lc", dest="bleu_lowercase", action="store_true", help="ignore letter case")
    add("--force", dest="bleu_force", action="store_true", help="accept text that looks tokenised")


def _chrf(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("chrF").add_argument
    add("--chrf-char-order", "-cc", type=int, default=CHRF.CHAR_ORDER)
    add("--chrf-word-order", "-cw", type=int, default=CHRF.WORD_ORDER, help="2 gives chrF++")
    add("--chrf-beta", type=int, default=CHRF.BETA, help="the weight of recall")
    add("--chrf-whitespace", action="store_true", help="count white space as characters")
    add("--chrf-lowercase", action="store_true", help="ignore letter case")
    add("--chrf-eps-smoothing", action="store_true", help="average the F-scores of the orders")


def _ter(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("TER").add_argument
    add("--ter-case-sensitive", action="store_true", help="keep letter case")
    add("--ter-normalized", action="store_true", help="split off punctuation")
    add("--ter-no-punct", action="store_true", help="remove punctuation")
    add("--ter-asian-support", action="store_true", help="extend those two to Asian scripts")


def _significance(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("significance")
    add, either = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--confidence", "-ci", action="store_true", help="add a bootstrap interval to one system")
    add("--confidence-n", "-cin", type=int, default=1000, help="its resamples")
    either("--paired-ar", "-par", action="store_true", help="approximate randomisation")
    add("--paired-ar-n", "-parn", type=int, default=10000, help="its trials")
    either("--paired-bs", "-pbs", action="store_true", help="the paired bootstrap")
    add("--paired-bs-n", "-pbsn", type=int, default=1000, help="its resamples")
    add("--paired-jobs", "-j", type=int, default=1, help="has no effect")


def _output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--format", "-f", choices=FORMATS, default="json", help="SACREBLEU_FORMAT overrides it")
    add("--width", "-w", type=int, default=1, help="decimal places")
    add("--score-only", "-b", action="store_true", help="print the number alone")
    add("--short", "-sh", action="store_true", help="abbreviate signatures")
    add("--quiet", "-q", action="store_true", help="report only warnings and errors")
    add("--no-color", "-nc", action="store_true", help="no colour, as is the case without -t")


def _test_sets(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("test sets, which need sacrebleu itself").add_argument
    add("--test-set", "-t", help="names, with commas between them")
    add("--list", action="store_true", help="show the names")
    add("--download", metavar="TEST_SET", help="only fetch it")
    add("--echo", nargs="+", metavar="FIELD", help="print its src, ref or other fields")
    add("--citation", "--cite", action="store_true", help="print its BibTeX")
    add("--origlang", "-ol", help="keep the documents first written in this language")
    add("--subset", help="keep the documents whose domain matches this pattern")
    add("--detail", "-d", action="store_true", help="also score each language and domain")
