"""Text unlike the main corpus: Russian, Chinese, 11 references, and documents of 5,000 words."""

import json

import bleuscore
import corpora
import fast_rouge
import fastchrf
import numpy as np
import pytest
import regex
import sacrebleu
from race import Peer
from rouge_score.rouge_scorer import RougeScorer

import fastnlg

LATIN = "abcdefghijklmnopqrstuvwxyzé"
CYRILLIC = "абцдефгхийклмнопщрстувшжызё"
ROUGE_TYPES = ["rouge1", "rouge2", "rougeL"]
KINDS = {
    "russian": "Russian",
    "chinese": "Chinese",
    "references": "11 references",
    "documents": "documents",
}


def russian(data, count, path):
    if path is None:
        letters = str.maketrans(LATIN + LATIN.upper(), CYRILLIC + CYRILLIC.upper())
        references = [text.translate(letters) for text in corpora.generated_sentences(count, 0)]
    else:
        references = fastnlg.read_lines(path)[:count]
    words = np.array(" ".join(references).split(), dtype=object)
    return corpora.corrupted(references, 1, words), list(zip(references))


def chinese(data, count, path):
    if data is None:
        letters = {ord(letter): 0x4E00 + 97 * at for at, letter in enumerate(LATIN)} | {32: None}
        sides = [
            [text[:60].lower().translate(letters) for text in side[:count]]
            for side in corpora.translation_pairs(None, count / corpora.PAIRS)
        ]
        return sides[0], list(zip(sides[1]))
    systems = [*map(fastnlg.read_lines, sorted(data.glob("mt/wmt22/en-zh/systems/*.txt")))]
    references = fastnlg.read_lines(data / "mt/wmt22/en-zh/ref.A.txt") * len(systems)
    return [text for system in systems for text in system][:count], [*zip(references[:count])]


def references(data, count, path):
    if data is None:
        hypotheses = corpora.generated_sentences(count // 4, 0)
        words = np.array(" ".join(hypotheses).split(), dtype=object)
        streams = [corpora.corrupted(hypotheses, seed, words) for seed in range(11)]
        return hypotheses, list(zip(*streams, strict=True))
    items = read_items(data / "summarization/summeval.jsonl")[:count]
    return [item["response"] for item in items], [item["references"] for item in items]


def documents(data, count, path):
    """Pairs of the main corpus, joined until each side has about 5,000 words."""
    sides = corpora.translation_pairs(data, 2 * count / corpora.PAIRS)
    joined = [[" ".join(side[at : at + 212]) for at in range(0, len(side), 212)] for side in sides]
    return joined[0], list(zip(joined[1]))


def read_items(path):
    return list(map(json.loads, fastnlg.read_lines(path)))


@pytest.fixture(scope="module", params=[russian, chinese, references, documents])
def text(request, data, scale, pytestconfig):
    """Its kind, its hypotheses, and their references: a tuple each, or a string if there is one."""
    count = max(20, round(25_000 * scale))
    hypotheses, groups = request.param(data, count, pytestconfig.getoption("russian"))
    groups = [group[0] if len(group) == 1 else group for group in groups]
    return request.param.__name__, [hypotheses, groups]


def listed(references):
    return [[group] if isinstance(group, str) else list(group) for group in references]


def streams(references):
    return list(zip(*listed(references), strict=True))


def test_bleu(race, text):
    kind, columns = text
    tokenize = "zh" if kind == "chinese" else "13a"

    def ours(hypotheses, references, threads):
        return fastnlg.BLEU(tokenize=tokenize).corpus(hypotheses, references, threads=threads).score

    def with_sacrebleu(hypotheses, references):
        found = sacrebleu.corpus_bleu(
            hypotheses, streams(references), force=True, tokenize=tokenize
        )
        return found.score

    def with_bleuscore(hypotheses, references):
        options = {"max_order": 4, "smooth": False, "ref_len_method": "closest"}
        return 100 * bleuscore.compute(listed(references), hypotheses, **options)["bleu"]

    peers = [Peer("sacrebleu", with_sacrebleu, every=1 if kind == "references" else 4)]
    peers += [Peer("bleuscore", with_bleuscore)] if tokenize == "13a" else []
    race(f"BLEU, {KINDS[kind]}", columns, ours, peers)


def test_chrf(race, text):
    kind, columns = text

    def ours(hypotheses, references, threads):
        return fastnlg.ChrF().corpus(hypotheses, references, threads=threads).segments

    def with_fastchrf(hypotheses, references):
        return np.max(fastchrf.pairwise_chrf(list(zip(hypotheses)), listed(references)), (1, 2))

    race(f"chrF, {KINDS[kind]}", columns, ours, [Peer("fastchrf", with_fastchrf, every=2)])


class EveryScript:
    """Our default tokeniser, for rouge-score, whose own keeps only ASCII."""

    tokens = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+", regex.VERSION1)

    def tokenize(self, text):
        return self.tokens.findall(text.lower())


def test_rouge(race, text):
    kind, columns = text
    latin = kind in ("references", "documents")
    metrics = [fastnlg.ROUGE(n, tokenize="ascii" if latin else "unicode") for n in ROUGE_TYPES]

    def ours(hypotheses, references, threads):
        scores = fastnlg.score(hypotheses, references, metrics, threads=threads)
        return [result.score for result in scores.values()]

    def with_rouge_score(hypotheses, references):
        scorer = RougeScorer(ROUGE_TYPES, tokenizer=EveryScript())
        scores = list(map(scorer.score_multi, listed(references), hypotheses))
        return [np.mean([score[name].fmeasure for score in scores]) for name in ROUGE_TYPES]

    def with_rouge_rust(hypotheses, references):
        sides = streams(references)
        flat = fast_rouge.score_batch_flat([t for s in sides for t in s], hypotheses * len(sides))
        tables = [np.reshape(getattr(flat, f"{n}_fmeasure"), (len(sides), -1)) for n in ROUGE_TYPES]
        return [table.max(axis=0).mean() for table in tables]

    peer = (
        Peer("rouge-rust", with_rouge_rust) if latin else Peer("rouge-score", with_rouge_score, 5)
    )
    race(f"ROUGE-1, -2 and -L, {KINDS[kind]}", columns, ours, [peer])
