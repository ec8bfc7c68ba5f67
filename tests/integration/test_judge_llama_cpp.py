"""LLM-Eval from end to end, against llama.cpp's server on loopback with a real model."""

import json
import os
import shutil
import socket
import subprocess
import time
from urllib.request import urlopen

import pytest
from gguf_model import write_gguf

import fastnlg
from fastnlg.cli.main import main

MODEL, KEY = "HuggingFaceTB/SmolLM2-135M-Instruct", "made-up-key"
PROGRAM = shutil.which(os.environ.get("LLAMA_SERVER", "llama-server"))

pytestmark = pytest.mark.skipif(
    PROGRAM is None and "LLAMA_SERVER" not in os.environ,
    reason="install llama.cpp, and put llama-server on the path or in LLAMA_SERVER",
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    assert PROGRAM, "LLAMA_SERVER names no program"
    path = tmp_path_factory.mktemp("llama") / "model.gguf"
    write_gguf(MODEL, path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --alias {MODEL} --api-key {KEY} -c 1024 -np 1 -t 1"
    with subprocess.Popen([PROGRAM, "-m", path, "--no-warmup", *options.split()]) as process:
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            path.unlink()


def is_ready(port):
    try:
        with urlopen(f"http://127.0.0.1:{port}/health", timeout=30):
            return True
    except OSError:
        return False


@pytest.fixture
def judge(url, monkeypatch):
    monkeypatch.setenv("FASTNLG_JUDGE_API_KEY", KEY)
    defaults = {"model": MODEL, "base_url": url, "cache": False, "timeout": 300}
    defaults["dimensions"] = ["grammar", "relevance"]
    return lambda **options: fastnlg.LLMEval(**{**defaults, **options})


def test_the_command_judges_and_then_resumes_from_its_cache(judge, url, tmp_path, capsys):
    (tmp_path / "replies.txt").write_text("At noon.\nbanana of of\n")
    (tmp_path / "contexts.txt").write_text("When does the ferry leave?\n" * 2)
    command = ["judge", f"{tmp_path}/replies.txt", "-s", f"{tmp_path}/contexts.txt"]
    command += ["--model", MODEL, "--base-url", url, "--cache", f"{tmp_path}/cache"]
    command += ["--dimension=grammar", "--dimension=relevance"]
    records = []
    for _ in range(2):
        assert main([*command, "--scale=0-100", "--timeout=300", "--format=json"]) == 0
        records += json.loads(capsys.readouterr().out)
    first, second = records
    assert (first["scored"], first["paid_replies"], second["paid_replies"]) == (2, 2, 0)
    assert 0 <= first["llm_eval.relevance"] == second["llm_eval.relevance"] <= 100
    assert first["paid_input_tokens"] == second["cached_input_tokens"] > 300
    assert first["paid_output_tokens"] > 10


def test_its_own_failures_get_their_causes(judge):
    found = judge(max_tokens=2, scale="0-100").statistics(["a", "a " * 2000], sources=["b"] * 2)
    assert found.failures == {"cut_off": 1, "too_long": 1}


def test_a_wrong_name_or_key_is_an_error(judge, monkeypatch):
    with pytest.raises(ValueError, match=f"no model 'other', only '{MODEL}'"):
        judge(model="other", max_tokens=1, scale="0-100").sentence("a", source="b")
    monkeypatch.setenv("FASTNLG_JUDGE_API_KEY", "another-key")
    with pytest.raises(PermissionError, match="does not accept the key"):
        judge().sentence("a", source="b")
