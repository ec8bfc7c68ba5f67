"""sacrebleu's interface: whole corpora, sentences in a loop, and paired tests."""

import os
from functools import partial
from unittest import mock

import pytest
import sacrebleu as original
from race import Peer
from sacrebleu import significance as original_significance
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer

from fastnlg.compat import sacrebleu
from fastnlg.compat.sacrebleu import significance


def whole(function, hypotheses, references):
    return function(hypotheses, [references]).score


def in_a_loop(function, hypotheses, references):
    return [function(h, [r]).score for h, r in zip(hypotheses, references, strict=True)]


def paired(modules, baseline, system, references):
    package, tests = modules
    systems = [("baseline", baseline), ("system", system)]
    _, table = tests.PairedTest(systems, {"BLEU": package.BLEU()}, [references], "bs")()
    return list(vars(table["BLEU"][1]).values())


def ours(run):
    def with_threads(*columns, threads):
        with mock.patch.dict(os.environ, FASTNLG_THREADS=str(threads or "")):
            return run(*columns)

    return with_threads


def theirs(run, every=1):
    def from_cold(*columns):
        for tokenizer in (Tokenizer13a, TokenizerRegexp, TercomTokenizer):
            tokenizer.__call__.cache_clear()
        return run(*columns)

    return [Peer("sacrebleu", from_cold, every, tolerance=0)]


@pytest.mark.parametrize(("name", "every"), [("bleu", 10), ("chrf", 30), ("ter", 100)])
def test_corpus(race, pairs, name, every):
    call = f"corpus_{name}"
    peers = theirs(partial(whole, getattr(original, call)), every)
    race(
        f"drop-in `{call}`", pairs, ours(partial(whole, getattr(sacrebleu, call))), peers, rounds=3
    )


@pytest.mark.parametrize(("name", "every"), [("bleu", 2), ("chrf", 4), ("ter", 12)])
def test_sentences_in_a_loop(race, pairs, name, every):
    call, sample = f"sentence_{name}", [column[::10] for column in pairs]
    peers = theirs(partial(in_a_loop, getattr(original, call)), every)
    race(f"drop-in `{call}`", sample, ours(partial(in_a_loop, getattr(sacrebleu, call))), peers)


def test_paired_bootstrap(race, pairs):
    hypotheses, references = (column[:2000] for column in pairs)
    columns = hypotheses, [text.rpartition(" ")[0] for text in hypotheses], references
    peers = theirs(partial(paired, (original, original_significance)))
    race("drop-in `PairedTest`", columns, ours(partial(paired, (sacrebleu, significance))), peers)
