"""Text on which the defaults have changed since release 0.1, and metrics as its users made them.

Run under that release, this file writes tests/fixtures/release-0.1.
"""

import json
import warnings
from pathlib import Path

import fastnlg
from fastnlg import BLEU, ROUGE, TER, Tokenizer

FOLDER = Path(__file__).parents[1] / "fixtures" / "release-0.1"

PAIRS = [
    ("The ferry leaves at noon. It is late.", ["It is late. The ferry leaves at one.", ""]),
    ("渡轮每天早上六点出发", ["渡轮每天早上七点出发"]),
    ("\ufeffla mare\u0301e est basse", ["la marée est basse"]),
    ("die Fäh\xadre nach İzmir", ["die Fähre nach izmir"]),
    ("low\ttide at\nnoon", ["low tide at noon"]),
    ("low tide", ["low", "low tide at noon"]),
    ("A dog, on sand!", ["a dog on sand"]),
    ("tickets are sold on board", ["you can buy tickets on the boat"]),
]
HYPOTHESES = [f"{text} w{n}" if n else text for n in range(3) for text, _ in PAIRS]
REFERENCES = [
    [f"{text} w{n}" if text and n else text for text in texts]
    for n in range(3)
    for _, texts in PAIRS
]
TEXT = [text for texts in REFERENCES for text in texts if text]

NAMES = [
    *("bleu", "chrf", "chrf++", "rouge1", "rougeL", "rougeLsum", "ter", "wer", "cer", "gleu"),
    *("nist", "cider", "coco_bleu4", "coco_rougeL", "perplexity", "fluency", "style", "amfm"),
    *("rare_words", "repetition", "length", "relevance", "compression"),
]


def with_options():
    """Metrics whose signatures hold all their settings."""
    lower = ("bleu", "chrf", "nist", "cider", "style", "wer")
    return [
        *(fastnlg.metric(name, lowercase=True) for name in lower),
        fastnlg.metric("rougeL", normalize="NFKC", use_stemmer=True),
        fastnlg.metric("perplexity", normalize="NFKC", tokenize="13a", order=2),
        BLEU(name="short", max_ngram_order=2, effective_order=True),
        TER(normalized=True, no_punct=True, case_sensitive=True),
        TER(name="asian", asian_support=True),
    ]


def words(text):
    return text.split()


def models():
    return {
        "lm": fastnlg.NgramModel.load(FOLDER / "lm.fastnlg"),
        "space": fastnlg.LatentSpace.load(FOLDER / "space.fastnlg"),
        "table": fastnlg.CIDErTable.load(FOLDER / "cider.fastnlg"),
        "vectors": fastnlg.WordVectors.from_array(["low", "la", "w1"], [[1, 0], [1, 1], [0, 1]]),
    }


def with_settings():
    """Metrics that a name alone does not give."""
    given = models()
    return [
        BLEU(name="lower", lowercase=True, tokenize="intl"),
        BLEU(name="function", tokenize=words),
        TER(name="normalized", normalized=True, asian_support=True),
        ROUGE(2, name="named", tokenize="unicode", normalize="NFKC"),
        fastnlg.METEOR(use_synonyms=False, use_stemmer=False),
        fastnlg.TERPlus(use_synonyms=False),
        fastnlg.Perplexity(name="own_lm", lm=given["lm"]),
        fastnlg.Perplexity(name="arpa", lm=FOLDER / "lm.arpa"),
        fastnlg.CIDEr(name="own_table", table=given["table"]),
        fastnlg.Relevance(name="own_space", space=given["space"]),
        fastnlg.GreedyMatching(given["vectors"]),
        fastnlg.EmbeddingAverage(given["space"]),
        fastnlg.AMFM.load(FOLDER / "amfm.fastnlg", name="own_amfm"),
    ]


def saved_metrics():
    """Those that need no baseline or blend to give the numbers that they gave."""
    given = models()
    return [
        fastnlg.Perplexity(lm=given["lm"]),
        fastnlg.CIDEr(table=given["table"]),
        fastnlg.NIST(table=FOLDER / "nist.fastnlg"),
        fastnlg.Relevance(space=given["space"]),
        fastnlg.AMFM.load(FOLDER / "amfm.fastnlg"),
        fastnlg.Blend.load(FOLDER / "blend.fastnlg", metrics=with_settings()),
    ]


def write_fixtures():
    warnings.simplefilter("ignore")
    lm = fastnlg.NgramModel.train(TEXT, 2, tokenize=Tokenizer("unicode"))
    lm.save(FOLDER / "lm.fastnlg")
    fastnlg.NgramModel.train(TEXT, 2).save(FOLDER / "lm.arpa")
    fastnlg.LatentSpace.fit(TEXT, 4).save(FOLDER / "space.fastnlg")
    fastnlg.AMFM.fit(TEXT, 4, order=2).save(FOLDER / "amfm.fastnlg")
    fastnlg.CIDErTable.fit(REFERENCES).save(FOLDER / "cider.fastnlg")
    fastnlg.NISTTable.fit(REFERENCES).save(FOLDER / "nist.fastnlg")
    corpus, sources = (HYPOTHESES, REFERENCES), {"sources": HYPOTHESES[::-1]}
    everything = [*NAMES, *with_settings()]
    ratings = [n * 7 % 5 for n in range(len(HYPOTHESES))]
    blend = fastnlg.Blend.fit(*corpus, ratings, everything, **sources)
    blend.save(FOLDER / "blend.fastnlg")
    for file, metrics in [("names", NAMES), ("settings", [*with_settings(), blend])]:
        fastnlg.Baseline.measure(*corpus, metrics, **sources).save(FOLDER / f"{file}.fastnlg")
    fastnlg.Baseline.measure(*corpus, with_options()).save(FOLDER / "options.fastnlg")
    scores = {
        "saved": fastnlg.score(*corpus, saved_metrics(), **sources),
        "blended": fastnlg.score(*corpus, blend.metrics, **sources),
    }
    numbers = {key: {name: found[name].score for name in found} for key, found in scores.items()}
    (FOLDER / "scores.json").write_text(json.dumps(numbers, indent=1) + "\n")


if __name__ == "__main__":
    write_fixtures()
