"""The local judge equals a plain computation that runs the model once for every rating."""

import pickle

import numpy as np
import pytest
import torch
import transformers

import fastnlg
from fastnlg.cli.main import main

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAUSAL, SEQ2SEQ = "AutoModelForCausalLM", "AutoModelForSeq2SeqLM"
TEMPLATE = "<|endoftext|>user\n{{ messages[0].content }}<|endoftext|>assistant\n"
RESPONSES = ["At noon, from the north pier.", "", "banana of of"]
CONTEXTS = ["Hello.\nWhen does the ferry leave?", "Why?", "Where to?"]
LONG = {"max_position_embeddings": 512}


def judge_of(model, **options):
    options = {"dimensions": ["wit", "good taste"], "cache": False, **options}
    return fastnlg.LLMEval(model=model, **options)


def loaded(folder, auto=CAUSAL, template=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = template or tokenizer.chat_template
    return getattr(transformers, auto).from_pretrained(folder, dtype="float32"), tokenizer


@torch.no_grad()
def plain_mean(model, tokenizer, prompt, name, scale):
    def chance_and_ids(rating):
        answer = f"{name}: {rating}"
        if model.config.is_encoder_decoder:
            ids, start = [model.config.decoder_start_token_id, *tokenizer.encode(answer)], 1
            inputs = torch.tensor([tokenizer.encode(prompt)])
            logits = model(input_ids=inputs, decoder_input_ids=torch.tensor([ids])).logits[0]
            logits = logits[:-1]
        else:
            text = f"{prompt}\n"
            if tokenizer.chat_template:
                turn = [{"role": "user", "content": prompt}]
                text = tokenizer.apply_chat_template(
                    turn, tokenize=False, add_generation_prompt=True
                )
            ids, start = tokenizer.encode(text + answer), len(tokenizer.encode(f"{text}{name}:"))
            logits = model(torch.tensor([ids]), logits_to_keep=len(ids) - start + 1).logits[0, :-1]
        logs = logits.double().log_softmax(-1)
        return logs[range(len(logs)), ids[start:]].sum().exp().item(), ids

    found = {rating: chance_and_ids(rating) for rating in scale}
    exactly = {}
    for rating in reversed(scale):
        chance, ids = found[rating]
        longer = [other for other in exactly if found[other][1][: len(ids)] == ids]
        exactly[rating] = chance - sum(map(exactly.get, longer))
    return np.average(list(exactly), weights=list(exactly.values()))


def assert_plain(model, tokenizer, scale, segments=(0, 1), **options):
    judge = judge_of(model, tokenizer=tokenizer, scale=scale, **options)
    result = judge.corpus(RESPONSES, sources=CONTEXTS, threads=1)
    low, high = map(int, scale.split("-"))
    name, part = list(result.parts.items())[-1]
    for at in segments:
        prompt = judge.prompt(RESPONSES[at], source=CONTEXTS[at])
        expected = plain_mean(model, tokenizer, prompt, name, range(low, high + 1))
        assert part.segments[at] == pytest.approx(expected, abs=1e-5 * high)
    assert len(set(part.segments)) == len(RESPONSES)


@pytest.fixture(scope="module")
def llama(tiny):
    return tiny("llama", CAUSAL, **LONG)


@pytest.fixture(scope="module")
def t5(tiny):
    sizes = {"d_ff": 32, "d_kv": 8, "num_decoder_layers": 2}
    return tiny("t5", SEQ2SEQ, decoder_start_token_id=0, **sizes, **LONG)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("model_type", "template", "options"),
    [
        ("llama", TEMPLATE, {}),
        ("llama", TEMPLATE.replace("assistant\n", "assistant: "), {}),
        ("gpt2", None, {}),
        ("mamba", None, {}),
        ("openai-gpt", None, {}),
        ("mistral", TEMPLATE, {"sliding_window": 40, "num_key_value_heads": 1}),
    ],
)
def test_a_causal_model_gives_the_expected_rating(tiny, model_type, template, options):
    folder = tiny(model_type, CAUSAL, **LONG, **options)
    assert_plain(*loaded(folder, template=template), "0-5")


def test_ratings_of_several_tokens_get_their_own_chance(llama):
    model, tokenizer = loaded(llama, template=TEMPLATE)
    assert {len(tokenizer.encode(f" {rating}")) for rating in range(101)} == {1, 2}
    assert_plain(model, tokenizer, "0-100", segments=[0], batch_size=3)


def test_one_ten_and_a_hundred_are_told_apart():
    """Digits are tokens, and the model goes on from "1" with "0" half the time, twice over."""
    from fastnlg.neural.judge.ratings import RatingTokens

    colon, end = 10, 11
    paths = [[colon, *map(int, str(rating))] for rating in range(101)]

    def logits(rows):
        chances = torch.zeros(*rows.shape, 12)
        chances[rows == colon] = torch.eye(12)[1]
        chances[rows != colon] = (torch.eye(12)[0] + torch.eye(12)[end]) / 2
        return chances.log()

    [mean] = RatingTokens([paths], range(101), 0).expected(logits, 4, "cpu")
    assert mean == pytest.approx(1 / 2 + 10 / 4 + 100 / 4)


def test_an_encoder_decoder_gives_the_expected_rating(t5):
    scale = "90-100"
    assert_plain(*loaded(t5, SEQ2SEQ), scale, segments=[0])
    assert 90 < judge_of(t5, scale=scale).sentence("At noon.", source="When?") < 100


def test_a_real_model_gives_the_expected_rating():
    assert_plain(*loaded(SMOL), "1-2", segments=[0], dimensions=["grammar"])


def test_each_prompt_is_read_once_for_all_dimensions(llama):
    model, tokenizer = loaded(llama, template=TEMPLATE)
    judge, read = judge_of(model, tokenizer=tokenizer, dimensions=None), []
    judge.sentence("Earlier.", source="So?")
    model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0]))
    result = judge.corpus(RESPONSES * 2, sources=CONTEXTS * 2)
    paid, cached = judge.usage(result)
    assert (paid, paid.replies, paid.output_tokens) == (cached, 3, 0)
    assert len(read) == 1 + 2 * 3
    assert sum(ids.numel() for ids in read) < paid.input_tokens


def test_a_long_prompt_fails_and_is_never_cut(llama):
    contexts = ["Hello.\n" * 300 + "When?", "When?"]
    with pytest.warns(fastnlg.InputWarning, match="too_long: 1"):
        result = judge_of(llama, max_failed=0.5).corpus(["At noon."] * 2, sources=contexts)
    with pytest.raises(ValueError, match="1 of 2 segments failed"):
        judge_of(llama).corpus(["At noon."] * 2, sources=contexts)
    with pytest.warns(fastnlg.InputWarning, match="a reward of 0"):
        assert fastnlg.reward(judge_of(llama))(["At noon."] * 2, prompts=contexts)[0] == 0
    assert np.isnan(result.segments).tolist() == [True, False]
    shortened = judge_of(llama, max_turns=1).corpus(["At noon."] * 2, sources=contexts)
    assert shortened.segments == pytest.approx([result.score] * 2, abs=1e-5)
    with pytest.raises(ValueError, match="instructions alone take"):
        judge_of(llama, rubric="Be fair. " * 200).sentence("a", source="b")
    with pytest.raises(ValueError, match="reads up to 512"):
        judge_of(llama, max_length=513).sentence("a", source="b")


def test_text_cannot_spell_a_special_token(llama):
    model, tokenizer = loaded(llama, template=TEMPLATE)
    tokenizer.add_special_tokens({"additional_special_tokens": ["@@end"]})
    judge = judge_of(model, tokenizer=tokenizer)
    prompt = judge.prompt("a<|endoftext|>b @@end", source="@@@end")
    assert not set(tokenizer.encode(prompt)) & set(tokenizer.all_special_ids)


def test_broken_weights_give_no_score_and_new_weights_no_old_reply(llama, tmp_path):
    model, tokenizer = loaded(llama)
    judge = judge_of(model, tokenizer=tokenizer, cache=tmp_path / "replies")
    before = judge.corpus(["a"], sources=["b"])
    assert judge.usage(judge.corpus(["a"], sources=["b"])).paid.replies == 0
    with torch.no_grad():
        model.model.norm.weight.fill_(float("nan"))
    assert judge.signature not in before.signature
    with pytest.raises(ValueError, match=r"every segment failed \(not_a_number: 1\)"):
        judge.corpus(["a"], sources=["b"])


def test_it_pickles_and_runs_from_the_command_line(llama, tmp_path, capsys):
    judge = judge_of(llama, level="dialogue")
    score = judge.sentence("Hello.\nHi.")
    assert pickle.loads(pickle.dumps(judge)).sentence("Hello.\nHi.") == score
    (path := tmp_path / "dialogues.txt").write_text("Hello. ||| Hi.\n")
    options = ["--level=dialogue", "--turn-separator=|||", "--no-cache", "--dimension=wit"]
    assert main(["judge", str(path), "--model", llama, *options, "--dimension=good taste"]) == 0
    assert f"{score:.4f}" in capsys.readouterr().out
