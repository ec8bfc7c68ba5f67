"""Every registered metric that runs no neural model, with whatever it needs to score a corpus."""

from functools import cache
from pathlib import Path

import model_based
import numpy as np
from strategies import word_segments

import fastnlg
from fastnlg.core.registry import options_of

NAMES = model_based.names(model_based=False)
HYPOTHESES, REFERENCES = word_segments(150, lengths=[1, 2, 5, 9, 20, 40, 65])
SOURCES = [group[0].upper() for group in REFERENCES]


# Models that cannot soundly be fitted on the references in hand, by the option that takes them.
WORDS = [f"w{index}" for index in range(60)]
GIVEN = {
    "vectors": fastnlg.WordVectors.from_array(WORDS, np.random.default_rng(0).normal(size=(60, 20)))
}


def required_options(name):
    if name == "blend":
        return {"model": Path(__file__).parents[1] / "fixtures" / "blend-v1.fastnlg"}
    if name in ("perplexity", "cross_entropy", "fluency", "style"):
        return {"lm": "references"}
    return {option: GIVEN[option] for option in options_of(name) if option in GIVEN}


def default(name):
    without_download = {"table": GIVEN["vectors"]} if name == "semantic" else {}
    return fastnlg.metric(name, **required_options(name), **without_download)


@cache
def ready(name):
    return default(name).fitted(REFERENCES, sources=SOURCES)
