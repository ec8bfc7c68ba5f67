"""The semantic metric beside chrF, its tokenisers beside Hugging Face's, and loading its table.

With --data the tables are the default ones, which are downloaded once. Without it they are random.
"""

import time
from statistics import median

import numpy as np
import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from race import Peer

import fastnlg
from fastnlg import SemanticMatch, SemanticTable
from fastnlg.models.semantic.table import ENGLISH, MULTILINGUAL

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

MODELS = {"en": ENGLISH, "de": MULTILINGUAL}


@pytest.fixture(scope="module", params=MODELS, ids=["english", "multilingual"])
def language(request):
    return request.param


@pytest.fixture(scope="module")
def table(language, data, pairs):
    if data:
        return SemanticTable.default(language)
    words = sorted(set(" ".join(pairs[1]).lower().split()))
    values = np.random.default_rng(0).normal(size=(len(words), MODELS[language][1]))
    return SemanticTable.from_vectors(fastnlg.WordVectors.from_array(words, values))


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def test_corpus(race, pairs, table, capsys):
    metric = SemanticMatch(table)
    assert 0 < race.time(metric.corpus, pairs, rounds=3).score < 1
    if race.with_peers:
        runs = [[seconds(m.corpus, *pairs) for m in (metric, fastnlg.ChrF())] for _ in range(5)]
        rate = len(pairs[0]) / median(own for own, _ in runs)
        ratio = median(own / chrf for own, chrf in runs)
        with capsys.disabled():
            print(f"\n{table.name}: {rate:,.0f} segments a second, {ratio:.1f} x chrF's time")


def test_documents_of_5000_words(race, pairs, table):
    documents = [[" ".join(" ".join(column[:500]).split()[:5000])] for column in pairs]
    assert 0 < race.time(SemanticMatch(table).corpus, documents, rounds=5).score < 1


def test_loading(race, table, tmp_path):
    table.save(tmp_path / "table")
    assert race.time(lambda: SemanticTable.load(tmp_path / "table"), [], rounds=5) == table


def test_tokeniser(race, real_data, pairs, table, language):
    repository, revision = MODELS[language][0].split("@")
    path = hf_hub_download(repository, "tokenizer.json", revision=revision)
    theirs = tokenizers.Tokenizer.from_file(path)
    theirs.no_padding()
    theirs.no_truncation()

    def encode(texts):
        return [found.ids for found in theirs.encode_batch_fast(texts, add_special_tokens=False)]

    def check(ours, expected):
        assert ours == expected

    every_text = list({t for f in real_data.glob("mt/**/*.txt") for t in fastnlg.read_lines(f)})
    if race.with_peers:
        check(table.tokenizer.encode(every_text), encode(every_text))
    peer = Peer("tokenizers", encode, every=10, check=check)
    race(f"subword ids, {table.name}", pairs[:1], table.tokenizer.encode, [peer], rounds=3)
