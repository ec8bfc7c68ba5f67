"""Scripts without spaces under default settings, and the tokenisers that a language chooses."""

import json
import pickle
import random
from pathlib import Path

import pytest
import sacrebleu
import sentencepiece
from strategies import H, R, topical_sentences

import fastnlg
from fastnlg import BLEU, TER, WER, NgramModel, Tokenizer
from fastnlg.cli.main import main
from fastnlg.text.languages import language_code

CHINESE = ["渡轮每天早上六点出发。", "他说：“iPhone 15的价格是5,999元…”", "船票可以在船上买。"]
CHINESE_GOLD = ["渡轮每天早上七点出发。", "他说：“iPhone 15售价5,999元。”", "可以在船上购买船票。"]
JAPANESE = ["フェリーは毎朝六時に出発します。", "切符は船の中で買えます。"]
JAPANESE_GOLD = ["フェリーは毎朝七時に出ます。", "切符は船内で買うことができます。"]
UNSPACED = {
    "chinese": ("渡轮每天早上六点出发", "渡轮每天早上七点出发"),
    "kana": ("ふねはあさろくじにでます", "ふねはあさしちじにでます"),
    "thai": ("เรือออกทุกเช้า", "เรือออกทุกเย็น"),
    "khmer": ("កប៉ាល់ចេញរាល់ព្រឹក", "កប៉ាល់ចេញរាល់ល្ងាច"),
    "burmese": ("သင်္ဘောမနက်ထွက်သည်", "သင်္ဘောညနေထွက်သည်"),
    "javanese": ("ꦥꦿꦲꦸꦩꦁꦏꦠ꧀ꦲꦺꦱꦸꦏ꧀", "ꦥꦿꦲꦸꦩꦁꦏꦠ꧀ꦱꦺꦴꦫꦺ"),
    "astral": ("𠀀𠀁𠀂𠀃𠀄𠀅", "𠀀𠀁𠀂𠀃𠀄𠀆"),
}
WORD_METRICS = """bleu ter terp wer gleu nist cider meteor meteor1.5 coco_bleu2 coco_rougeL rouge2
    self_bleu distinct2 entropy2 length repetition style:lm=references""".split()  # noqa: SIM905


@pytest.mark.parametrize("script", UNSPACED)
@pytest.mark.parametrize("name", WORD_METRICS)
def test_each_character_is_a_token(name, script):
    hypothesis, reference = UNSPACED[script]
    hypotheses, references = [hypothesis, hypothesis[:4]], [reference, reference[:3]]
    expected = fastnlg.metric(name, tokenize="char").corpus(hypotheses, references)
    found = fastnlg.metric(name).corpus(hypotheses, references)
    assert found.segments.tolist() == expected.segments.tolist()


def test_chinese_equals_sacrebleus_zh():
    expected = sacrebleu.corpus_bleu(CHINESE, [CHINESE_GOLD], tokenize="zh").score
    assert BLEU().corpus(CHINESE, CHINESE_GOLD).score == pytest.approx(expected, abs=1e-9)


def test_the_reference_decides_for_the_whole_segment():
    untranslated = "the ferry leaves at six 渡轮"
    assert WER().align(untranslated, CHINESE_GOLD[0]).hypothesis[-2:] == ("渡", "轮")
    assert WER().align(untranslated, "the ferry 渡轮 leaves").hypothesis[-1] == "渡轮"
    assert WER().align(untranslated, ["the ferry", CHINESE_GOLD[0]]).hypothesis[-1] == "轮"


def test_word_marks_separate_words():
    assert WER().sentence("ང་ཚོ་ཞོགས་པ་ཚོང་ཁང་ལ་འགྲོ", "ང་ཚོ་དགོང་དག་ཚོང་ཁང་ལ་འགྲོ") == 2 / 8
    assert Tokenizer()("ሰላም፡ለአንተ፡ይሁን") == ["ሰላም", "ለአንተ", "ይሁን"]
    assert Tokenizer()("ሰላም ነው፡፡") == ["ሰላም", "ነው፡፡"]  # Two marks are a full stop.
    assert WER().sentence("កប៉ាល់\u200bចេញ", "កប៉ាល់ចេញ") == 0


@pytest.mark.parametrize("name", ["bleu", "wer", "ter", "gleu", "chrf++", "nist", "cider"])
def test_every_way_of_scoring_agrees_on_mixed_text(name, tmp_path):
    pairs = [*zip(H + CHINESE + JAPANESE, R + CHINESE_GOLD + JAPANESE_GOLD, strict=True)] * 12
    random.Random(0).shuffle(pairs)
    hypotheses, references = map(list, zip(*pairs, strict=True))
    metric = fastnlg.metric(name).fitted(references)
    whole = metric.corpus(hypotheses, references)
    assert [metric.sentence(*pair) for pair in pairs] == whole.segments.tolist()
    assert metric.pairwise(hypotheses, references).diagonal().tolist() == whole.segments.tolist()
    for file, lines in [("h", hypotheses), ("r", references)]:
        (tmp_path / file).write_text("\n".join(lines), "utf-8")
    [streamed] = fastnlg.score_files(tmp_path / "h", tmp_path / "r", [name])
    assert streamed[name].score == whole.score


def test_a_metric_without_references_is_not_swayed_by_one_with_them():
    hypotheses, references = ["the ferry leaves 渡轮"], [CHINESE_GOLD[0]]
    assert fastnlg.score(hypotheses, references, ["wer", "length"])["length"].score == 4


@pytest.mark.parametrize("script", ["chinese", "kana", "thai"])
@pytest.mark.parametrize(
    "options",
    [{}, {"normalized": True}, {"no_punct": True}, {"normalized": True, "no_punct": True}],
)
@pytest.mark.parametrize("asian_support", [False, True])
def test_ter_splits_under_all_its_options(script, options, asian_support):
    metric = TER(asian_support=asian_support, **options)
    assert metric.sentence(*UNSPACED[script]) == TER(tokenize="char").sentence(*UNSPACED[script])


def test_a_named_tokeniser_is_obeyed():
    with pytest.warns(fastnlg.InputWarning, match="without spaces"):
        assert BLEU(tokenize="13a").corpus(CHINESE[:1], CHINESE_GOLD[:1]).score == 0


@pytest.mark.parametrize(
    ("language", "hypotheses", "references"),
    [
        ("zh", CHINESE, CHINESE_GOLD),
        ("ja", JAPANESE, JAPANESE_GOLD),
        ("ko", ["배는 매일 아침 여섯 시에 떠납니다."], ["배는 매일 아침 일곱 시에 떠납니다."]),
        ("de", H, R),
    ],
)
def test_a_language_chooses_as_sacrebleu_does(language, hypotheses, references):
    expected = sacrebleu.BLEU(trg_lang=language).corpus_score(hypotheses, [references]).score
    found = fastnlg.score(hypotheses, references, ["bleu", "chrf"], language=f"en-{language}")
    assert found["bleu"].score == pytest.approx(expected, abs=1e-9)
    assert found["chrf"].score == fastnlg.ChrF().corpus(hypotheses, references).score


@pytest.mark.parametrize(
    ("tag", "code"),
    {
        **dict.fromkeys(["ZH", "zh-cn", "zh_TW", "zh-tw", "en-zh_CN", "EN-ZH", "zh-Hant-HK"], "zh"),
        **dict.fromkeys(["ja-JP", "eng_Latn-jpn_Jpan", "Japanese", "zh-ja"], "ja"),
        **dict.fromkeys(["ja-en", "en-US", "zh_CN-en"], "en"),
    }.items(),
)
def test_language_tags(tag, code):
    assert language_code(tag) == code


def test_what_is_no_language_is_refused():
    with pytest.raises(ValueError, match="pass a code such as 'zh'"):
        fastnlg.score(H, R, language="mandarin chinese")


def test_rouge_keeps_dropping_punctuation_under_mecab():
    rouge = fastnlg.ROUGE("Lsum", language="ja")
    assert rouge.sentence("切符を買う。船が出る。", "船が出る\n切符を買う") == 1
    assert rouge.sentence("出発", "発出") == 0


def test_mecab_reads_past_a_nul_and_a_lone_surrogate():
    assert Tokenizer("ja-mecab")("船\0が\ud800出る")[-1] == "出る"


@pytest.fixture
def pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = iter(topical_sentences(100) + H)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=text, model_prefix="pieces", vocab_size=60, minloglevel=2
    )
    return sentencepiece.SentencePieceProcessor(model_file="pieces.model")


def test_sentencepiece_in_a_metric(pieces, monkeypatch):
    split = [[" ".join(pieces.encode(text, out_type=str)) for text in side] for side in (H, R)]
    expected = sacrebleu.corpus_bleu(split[0], [split[1]], tokenize="none").score
    metric = BLEU(tokenize="spm:pieces.model")
    monkeypatch.setenv("SACREBLEU", ".")
    with pytest.raises(ValueError, match=r"download https://.* to ./models/flores200"):
        BLEU(tokenize="flores200")
    Path("models").mkdir()
    Path("pieces.model").rename("models/flores200sacrebleuspm")
    for each in (pickle.loads(pickle.dumps(metric)), BLEU(tokenize="flores200")):
        assert each.corpus(H, R).score == pytest.approx(expected, abs=1e-9)


def test_a_file_that_is_no_sentencepiece_model_is_refused(pieces):
    with pytest.raises(fastnlg.FormatError, match="not a SentencePiece model"):
        BLEU(tokenize="spm:pieces.vocab")


@pytest.mark.parametrize("file", ["model.fastnlg", "model.arpa"])
@pytest.mark.parametrize("flags", ["-l ja", "--tokenize spm:pieces.model", "--tokenize 13a", ""])
def test_a_model_keeps_its_tokeniser(pieces, file, flags, capsys):
    text = [*H, *JAPANESE_GOLD]
    Path("text").write_text("\n".join(text), "utf-8")
    options = {"language": "ja"} if "ja" in flags else {"tokenize": flags[11:] or None}
    expected = NgramModel.train(text, 2, discount_fallback=True, **options).perplexity(text)
    assert main(f"lm train text -o {file} --order 2 --discount-fallback {flags}".split()) == 0
    Path("pieces.model").unlink()
    capsys.readouterr()
    assert main(f"score text -m perplexity:lm={file} --format json".split()) == 0
    assert json.loads(capsys.readouterr().out)[0]["score"] == pytest.approx(expected)


@pytest.mark.parametrize("file", ["model.fastnlg", "model.arpa"])
def test_a_language_chooses_only_for_another_tools_model(tmp_path, file):
    def perplexity(lm, language=None):
        return fastnlg.score(words, None, [fastnlg.Perplexity(lm=lm)], language=language)[
            "perplexity"
        ].score

    def copies(lm):
        lm.save(tmp_path / file)
        return lm, pickle.loads(pickle.dumps(lm)), NgramModel.load(tmp_path / file)

    words, arpa = (
        ["我 喜欢 学习 中文", "他 喜欢 学习 英文", "我们 学习 中文"],
        tmp_path / "other.arpa",
    )
    own = NgramModel.train(words, tokenize="space", order=2, discount_fallback=True)
    own.save(arpa)
    arpa.write_bytes(arpa.read_bytes().partition(b"\n")[2])
    for lm in (*copies(own), NgramModel.load(arpa, tokenize="space")):
        assert perplexity(lm, "zh") == pytest.approx(2.44, abs=0.005)
    by_character = own.with_tokenizer(Tokenizer("zh")).perplexity(words)
    for lm in copies(NgramModel.load(arpa)):
        assert perplexity(lm) == pytest.approx(2.44, abs=0.005)
        assert perplexity(lm, "zh") == pytest.approx(by_character)


def test_the_command_line_takes_a_language(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("h").write_text("\n".join(JAPANESE), "utf-8")
    Path("r").write_text("\n".join(JAPANESE_GOLD), "utf-8")
    assert main(["score", "h", "-r", "r", "-m", "bleu,cer", "-l", "en-ja", "--format", "json"]) == 0
    bleu, _ = json.loads(capsys.readouterr().out)
    assert bleu["score"] == BLEU(tokenize="ja-mecab").corpus(JAPANESE, JAPANESE_GOLD).score
    assert "tokenize:ja-mecab" in bleu["signature"]


def test_every_entry_point_takes_a_language(tmp_path):
    hypotheses, references = JAPANESE * 4, JAPANESE_GOLD * 4
    expected = BLEU(tokenize="ja-mecab").corpus(hypotheses, references).score
    for file, lines in [("h", hypotheses), ("r", references)]:
        (tmp_path / file).write_text("\n".join(lines), "utf-8")
    accumulator = fastnlg.Accumulator("bleu", language="ja")
    accumulator.update(hypotheses, references)
    results = [
        fastnlg.score_systems({"a": hypotheses}, references, "bleu", language="ja")["a"],
        fastnlg.compare({"a": hypotheses}, references, "bleu", language="ja")["a"],
        fastnlg.score_files(tmp_path / "h", tmp_path / "r", "bleu", language="ja")[0],
        accumulator.compute(),
    ]
    assert [result["bleu"].score for result in results] == [expected] * 4
    baseline = fastnlg.Baseline.measure(hypotheses, references, "bleu", language="ja")
    assert baseline.check(hypotheses, references).verdicts["bleu"].now.score == expected
