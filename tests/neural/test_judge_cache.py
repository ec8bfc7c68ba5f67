"""The judge's cache: private, paid for once, and stale when the model changes."""

import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from scripted_server import INPUT_TOKENS, OUTPUT_TOKENS, by_first_word, completion, reporting

import fastnlg
from fastnlg.neural.judge.cache import open_cache
from fastnlg.neural.judge.replies import Reply

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXTURE = FIXTURES / "judge-cache-v1.sqlite"
QUOTING = [
    completion(None, refusal="I will not rate 'my secret'."),
    completion("'my secret' is fine."),
    completion('{"wit": "my secret"}'),
    completion('<think>my secret</think>{"wit": 4, "why": "my secret"}'),
]

pytestmark = pytest.mark.filterwarnings("ignore:.*segments failed:fastnlg.InputWarning")


@pytest.fixture
def server(server):
    server.judge = partial(server.judge, max_failed=1)
    return server


def serve_version(server, rating, **reported):
    answer = reporting(completion(f'{{"wit": {rating}}}'), **reported)
    server.script = lambda _: answer


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("cache", [True, False])
def test_nothing_is_paid_for_twice(server, cache, tmp_path):
    judge = server.judge(cache=cache)
    results = fastnlg.score_systems({"a": ["1", "1", "no"], "b": ["1", "no", "2"]}, None, judge)
    assert sorted(server.texts) == ["1", "2", "no"]
    total = sum(found["llm_eval"].statistics for found in results.values())
    assert judge.usage(total) == ((3, 3 * INPUT_TOKENS, 3 * OUTPUT_TOKENS),) * 2
    server.judge(cache=cache, name="again").sentence("1")
    assert len(server.requests) == (3 if cache else 4)
    assert (tmp_path / "cache" / "fastnlg" / "judge.sqlite").exists() == cache


def test_other_settings_are_asked_anew_and_so_are_failures_on_request(server):
    server.judge().corpus(["1", "no"])
    server.judge(retry_failed=True).corpus(["1", "no"])
    for change in [{"rubric": "Be fair."}, {"max_tokens": 9}, {"temperature": 1}]:
        server.judge(**change).sentence("1")
    assert server.texts == ["1", "no", "no", "1", "1", "1"]


def test_processes_share_a_new_cache(tmp_path):
    code = """
import sys
from fastnlg.neural.judge.cache import Reply, open_cache
print(flush=True), input()
with open_cache(sys.argv[1]) as cache:
    for index in range(20):
        cache[f"{sys.argv[2]}{index}"] = cache["shared"] = Reply("{}")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    arguments = [sys.executable, "-c", code, tmp_path / "replies"]
    processes = [subprocess.Popen([*arguments, name], **pipes) for name in "abc"]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        os.write(process.stdin.fileno(), b"\n")
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 3
    with closing(sqlite3.connect(tmp_path / "replies")) as database:
        assert database.execute("SELECT count(*) FROM replies").fetchone() == (61,)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("writable", [True, False])
def test_a_cache_of_each_format_still_answers(server, tmp_path, monkeypatch, version, writable):
    """Its requests name a port that is not this test's, so none may be sent."""
    monkeypatch.setattr("fastnlg.neural.judge.server.ServerJudge.ask", None)
    monkeypatch.setattr(os, "access", lambda *_: writable)  # Modes do not bind the superuser.
    path = shutil.copy(fixture := FIXTURES / f"judge-cache-v{version}.sqlite", tmp_path)
    result = server.judge(base_url="http://127.0.0.1:8080/v1", cache=path).corpus(["4.5", "no"])
    assert (result.score, result.failures) == (4.5, {"refused": 1})
    assert writable or Path(path).read_bytes() == fixture.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 3", "later release"),
        ("PRAGMA application_id = 0", "not a judge's cache"),
        (None, "not a judge's cache"),
    ],
)
def test_another_file_is_refused_and_left_as_it_is(server, tmp_path, change, message):
    path = Path(shutil.copy(FIXTURE, tmp_path))
    if change is None:
        path.write_text("my only copy of the results\n" * 9)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute(change)
    path.chmod(0o644)
    before = path.read_bytes()
    with pytest.raises(fastnlg.FormatError, match=message):
        server.judge(cache=path).sentence("3")
    assert (path.read_bytes(), mode(path), server.requests) == (before, 0o644, [])


@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_the_cache_or_its_journal(tmp_path, exists):
    path = tmp_path / "replies"
    if exists:
        Path(shutil.copy(FIXTURE, path)).chmod(0o666)
    with open_cache(path) as cache:
        cache._connection.execute("BEGIN")
        cache["request"] = Reply("{}")
        assert (mode(path), mode(f"{path}-journal")) == (0o600, 0o600)


def test_no_words_of_a_reply_are_kept(server, tmp_path):
    server.script = lambda request: QUOTING[int(request.text)]
    for _ in range(2):
        result = server.judge(dimensions=["wit"], cache=tmp_path / "replies").corpus([*"0123"])
        assert result.failures == {"refused": 1, "malformed": 1, "not_a_number": 1}
        assert (result.score, len(server.requests)) == (4, 4)
    assert b"secret" not in (tmp_path / "replies").read_bytes()


def test_a_cache_of_format_1_loses_its_words_and_keeps_its_judgements(tmp_path):
    path = Path(shutil.copy(FIXTURE, tmp_path))
    replies = {
        "a": ("my secret " * 999, "refused"),
        "b": ("my secret", ""),
        "c": ('{"wit": 4, "why": "my secret"}', ""),
    }
    with closing(sqlite3.connect(path)) as database, database:
        for request, reply in replies.items():
            database.execute("INSERT INTO replies VALUES (?, ?, ?, 0, 0)", [request, *reply])
    with open_cache(path) as cache:
        found = [cache.get(request)[:2] for request in replies]
    assert found == [("", "refused"), ("", "malformed"), ('{"wit": 4.0, "why": null}', "")]
    assert b"secret" not in path.read_bytes()


@pytest.mark.parametrize("change", [{"model": "scripted-2"}, {"system_fingerprint": "new"}])
def test_replies_are_stale_once_the_server_reports_another_version(server, change):
    judge = partial(server.judge, dimensions=["wit"])
    serve_version(server, 1)
    judge().corpus([*"abcd"])
    serve_version(server, 5, **change)
    results = fastnlg.score_systems({"old": [*"ab"], "new": [*"ax"]}, None, judge())
    assert [found["llm_eval"].score for found in results.values()] == [5, 5]
    assert judge().corpus([*"abcd"]).score == 5
    assert len(server.requests) == 4 + 5

    serve_version(server, 1)
    assert judge().corpus([*"abcdy"]).score == 1


def test_a_change_within_a_run_is_not_mixed_in(server):
    def script(request):
        version = 1 if len(server.requests) < 3 else 5
        return reporting(completion(f'{{"wit": {version}}}'), system_fingerprint=str(version))

    server.script = script
    assert server.judge(dimensions=["wit"], concurrency=1).corpus([*"abcd"]).score == 5


def test_a_change_between_batches_is_reported(server):
    judge = server.judge(dimensions=["wit"], cache=False)
    serve_version(server, 1)
    judge.sentence("a")
    serve_version(server, 5, system_fingerprint="new")
    with pytest.warns(fastnlg.InputWarning, match="another model or fingerprint"):
        judge.sentence("b")
    assert judge.sentence("a") == 5


def test_back_ends_that_take_turns_are_all_current(server):
    server.script = lambda request: reporting(
        by_first_word(request), system_fingerprint=str(len(server.requests) % 3)
    )
    texts = [f"3 number {index}" for index in range(20)]
    for count in (18, 19, 20, 20):
        server.judge(concurrency=1).corpus(texts[:count])
    assert server.texts == texts
