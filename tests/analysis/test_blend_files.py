"""A saved Blend may come from anyone, so it chooses no server, key, path or download."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

import fastnlg
from fastnlg import Blend, FormatError
from fastnlg.cli.main import main
from fastnlg.io import storage

WITH_JUDGE = Path(__file__).parents[1] / "fixtures" / "judge-blend-v1.fastnlg"
TEXTS = ["1 no", "3 at noon", "5 the ferry leaves at noon"]


@pytest.fixture
def judge(server):
    return server.judge(dimensions=["wit", "tact"], rubric="Be fair, and brief.")


def edited(path, **settings):
    """A copy of the fixture in which the judge has other settings."""
    with storage.loading(WITH_JUDGE) as stored:
        stored.children["metrics"].values["metrics"][0]["settings"].update(settings)
        storage.save(stored, path)
    return path


def test_a_first_format_blend_opens_whole_and_scores_with_the_callers_judge(judge):
    alone, blend = Blend.load(WITH_JUDGE), Blend.load(WITH_JUDGE, metrics=[judge])
    assert list(alone.weights) == ["llm_eval", "llm_eval.wit", "llm_eval.tact", "length"]
    assert (alone.weights, alone.signature) == (blend.weights, blend.signature)
    assert (alone.agreement.n, alone.metrics[0].rubric) == (12, judge.rubric)
    assert blend.corpus(TEXTS).segments.tolist() == pytest.approx(
        [-0.0512866, 2.6963401, 5.3010915]
    )


def test_nothing_goes_to_the_server_that_a_file_names(server, tmp_path):
    blend = Blend.load(edited(tmp_path / "blend", base_url=server.url))
    for call in (
        lambda: blend.corpus(TEXTS),
        lambda: blend.metrics[0].sentence("3"),
        lambda: pickle.loads(pickle.dumps(blend)).sentence("3"),
        lambda: fastnlg.reward(blend)(TEXTS),
        lambda: Blend.load(tmp_path / "blend", metrics=blend.metrics).corpus(TEXTS),
    ):
        with pytest.raises(ValueError, match=r"has no server.*metrics=\[judge\]"):
            call()
    assert not server.requests


@pytest.mark.parametrize("setting", ["api_key_env", "cache", "max_failed", "device", "unknown"])
def test_a_file_sets_no_key_path_or_limit(setting, judge, tmp_path):
    with pytest.raises(FormatError, match=f"it sets '{setting}' of LLMEval"):
        Blend.load(edited(tmp_path / "blend", **{setting: "HOME"}), metrics=[judge])


def test_a_file_starts_no_download(server, tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    offline = []

    def download(*_, local_files_only, **__):
        offline.append(local_files_only)
        raise FileNotFoundError

    monkeypatch.setattr(hub, "hf_hub_download", download)
    blend = Blend.load(edited(tmp_path / "blend", base_url=None, model="stranger/model"))
    with pytest.raises(ValueError, match="'stranger/model', which is not on this machine"):
        pickle.loads(pickle.dumps(blend)).corpus(TEXTS)
    assert offline == [True]


def test_another_judge_is_refused(judge):
    with pytest.raises(FormatError, match="pass it with the saved settings"):
        Blend.load(WITH_JUDGE, metrics=[replace(judge, rubric="Be harsh.")])


def test_the_command_line_passes_the_server(server, judge, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_KEY", "made-up")
    inner = Blend.load(WITH_JUDGE, metrics=[judge], name="inner")
    blend = Blend.fit([*TEXTS, "2 soon"], None, [1, 3, 5, 2], [inner])
    blend.save("blend")
    assert server.url.encode() not in Path("blend").read_bytes()

    Path("texts").write_text("\n".join(TEXTS))
    server.requests.clear()
    assert main(["score", "texts", "-m", "blend:model=blend"]) == 2
    assert ("base_url=URL" in capsys.readouterr().err, server.requests) == (True, [])
    options = f"model=blend:base_url={server.url}:api_key_env=MY_KEY:cache=replies"
    assert main(["score", "texts", "-m", f"blend:{options}", "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["score"] == blend.corpus(TEXTS).score
    assert server.requests[0].headers["authorization"] == "Bearer made-up"
    assert Path("replies").exists()
