"""The judge's requests and keys, against a scripted server."""

import asyncio
import os
import pickle
import signal
import socket
import threading
import time
import traceback
from functools import partial

import pytest
from scripted_server import by_first_word, completion, error, reporting, serving

import fastnlg
from fastnlg.neural.judge.endpoint import Endpoint

KEY = "sk-made-up-0123456789"
TEXTS = [f"3 number {index}" for index in range(24)]

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


@pytest.fixture
def server(server):
    """These tests look at single failures in tiny corpora, so any share of them may fail."""
    server.judge = partial(server.judge, max_failed=1)
    return server


def test_requests_run_at_once_up_to_the_bound(server):
    together, running, seen = threading.Barrier(3, timeout=30), set(), []

    def script(request):
        running.add(request.text)
        if request.text != TEXTS[0]:
            together.wait()
            time.sleep(0.02)
        seen.append(len(running))
        running.remove(request.text)
        return by_first_word(request)

    server.script = script
    assert not server.judge(concurrency=3).corpus(TEXTS[:10]).failures
    assert max(seen) == 3


def test_the_client_retries_a_rate_limit(server):
    server.script = lambda request: by_first_word(request) if server.requests[2:] else error(429)
    judge = server.judge()
    result = judge.corpus(["3"])
    assert (result.score, len(server.requests), judge.usage(result).paid.replies) == (3, 3, 1)


@pytest.mark.parametrize("fault", ["silence", "trickle", "hang-up"])
def test_a_passing_failure_is_counted_and_not_cached(server, fault):
    def trickle(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99999\r\n\r\n")
        while not server.closing.wait(0.05):
            handler.wfile.write(b" ")

    faulty = {"silence": server.stall, "trickle": trickle, "hang-up": lambda _: None}[fault]
    server.judge().corpus(["1"])
    server.script = lambda request: faulty if request.text == "3" else by_first_word(request)
    if fault == "hang-up":
        assert server.judge(max_retries=0).corpus(["2", "3"]).failures == {"server_error": 1}
    else:
        result = server.judge(timeout=0.3, max_retries=0).corpus(["1", "3"])
        assert (result.score, result.failures) == (1, {"timed_out": 1})
    server.script = by_first_word
    assert server.judge().corpus(["1", "3"]).score == 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (error(401), "needs a key"),
        (error(403), "forbids"),
        (error(402), "no credit"),
        (error(429, code="insufficient_quota", **{"x-should-retry": "false"}), "no credit"),
        (error(404, "The model does not exist"), "'scripted'.*does not exist"),
        (error(307, location="/elsewhere"), "HTTP 307"),
        ((200, "<html>Welcome</html>"), "does not answer with chat completions"),
    ],
)
def test_a_wrong_setting_fails_at_the_first_request(server, answer, message):
    server.script = lambda _: answer
    with pytest.raises((OSError, ValueError), match=message):
        server.judge().corpus(TEXTS)
    assert len(server.requests) == 1


@pytest.mark.parametrize("count", [1, 24])
def test_a_request_that_is_always_rejected_is_an_error_with_the_servers_words(server, count):
    server.script = lambda _: error(400, "messages are not supported")
    with pytest.raises(ValueError, match="messages are not"):
        server.judge().corpus(TEXTS[:count])
    assert len(server.requests) == min(count, 3)


def test_a_rejected_text_fails_alone_wherever_it_stands(server):
    server.script = lambda found: error(400) if "risk" in found.text else by_first_word(found)
    assert server.judge().corpus(["risk", "3"]).failures == {"rejected": 1}


def test_a_bad_batch_does_not_end_a_judge_that_has_rated(server):
    server.script = lambda found: error(400) if "risk" in found.text else by_first_word(found)
    reward = fastnlg.reward(server.judge())
    assert reward(["5"]) == [1]
    assert reward([f"risk {n}" for n in range(4)]) == [0] * 4
    assert reward([f"refused {n}" for n in range(24)]) == [0] * 24


def test_replies_on_their_way_are_kept_when_the_run_stops(server):
    both = threading.Barrier(2, timeout=30)

    def script(request):
        both.wait()
        if request.text == "2":
            return error(402)
        time.sleep(0.2)
        return by_first_word(request)

    judge = server.judge()
    judge.corpus(["1"])
    server.script = script
    with pytest.raises(PermissionError, match="no credit"):
        judge.corpus(["2", "3"])
    server.script = by_first_word
    assert judge.usage(judge.corpus(["3"])).cached.replies == 1


def test_a_wrong_address_fails_at_the_first_request(server):
    with pytest.raises(ValueError, match="usually ends in /v1"):
        server.judge(base_url=server.url.removesuffix("/v1")).corpus(TEXTS)
    assert len(server.requests) == 1
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(ConnectionError, match=f"cannot reach {url}"):
            server.judge(base_url=url, max_retries=0).corpus(TEXTS)


def test_a_server_that_ignores_the_models_name_is_found_out(server):
    with pytest.raises(ValueError, match="no model 'other', only 'scripted'"):
        server.judge(model="other").corpus(TEXTS)
    server.models.append("other")
    assert server.judge(model="other").sentence("3") == 3


@pytest.mark.parametrize(("answered", "requests"), [(0, 3), (2, 18)])
def test_an_outage_stops_the_run_and_keeps_its_replies(server, answered, requests):
    server.script = lambda found: error(503) if server.requests[answered:] else by_first_word(found)
    judge = server.judge(max_retries=0, concurrency=1)
    with pytest.raises(ConnectionError, match="in a row"):
        judge.corpus(TEXTS)
    assert len(server.requests) == requests
    server.script = by_first_word
    assert judge.usage(judge.corpus(TEXTS[:3])).cached.replies == answered


def test_a_judge_that_never_answers_well_is_not_paid_for_long(server):
    server.script = lambda _: completion("Sure!")
    with pytest.raises(ValueError, match=r"first 20 replies all failed.*malformed \('Sure!'\)"):
        server.judge(concurrency=1).corpus(TEXTS)
    assert len(server.requests) == 20


def test_refusals_do_not_stop_a_first_batch_of_rewards(server):
    assert fastnlg.reward(server.judge())([f"refused {n}" for n in range(24)]) == [0] * 24


def test_it_works_inside_a_running_event_loop(server):
    async def cell():
        return server.judge().corpus(TEXTS[:3]).score

    assert asyncio.run(cell()) == 3


def test_ctrl_c_stops_it_and_keeps_what_was_finished(server):
    def script(request):
        if len(server.requests) <= 4:
            return by_first_word(request)
        os.kill(os.getpid(), signal.SIGINT)
        return server.stall

    server.script, judge = script, server.judge(concurrency=1)
    with pytest.raises(KeyboardInterrupt):
        judge.corpus(TEXTS)
    assert len(server.requests) == 5
    server.script = by_first_word
    paid, cached = judge.usage(judge.corpus(TEXTS[:6]))
    assert (paid.replies, cached.replies) == (2, 4)


def test_openais_settings_go_to_no_other_server(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: Bearer {KEY}\nX-Gateway: {KEY}")
    server.judge().sentence("1")
    assert KEY not in str(server.requests[0].headers)

    monkeypatch.setenv("FASTNLG_JUDGE_API_KEY", "for-judges\n")
    server.judge().sentence("2")
    server.judge(api_key_env="OPENAI_API_KEY").sentence("3")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/")
    server.judge().sentence("4")
    sent = [request.headers["authorization"] for request in server.requests[1:]]
    assert sent == ["Bearer for-judges", f"Bearer {KEY}", f"Bearer {KEY}"]


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://gateway.example/api.openai.com", False),
    ],
)
def test_which_addresses_are_openais(url, is_openai):
    assert Endpoint(url, None).is_openai == is_openai  # Nothing is sent.


def test_the_key_is_never_shown_or_stored(server, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    judge, shown = server.judge(api_key_env="MY_KEY", cache=tmp_path / "replies"), []
    echoes = [error(401, KEY[3:]), error(403, KEY), error(404, f"{KEY[:6]}***6789"), (200, KEY)]
    for answer in echoes:
        server.script = lambda _, answer=answer: answer
        with pytest.raises((OSError, ValueError)) as caught:
            judge.corpus(["3"])
        assert caught.value.__context__ is None
        shown += traceback.format_exception(caught.value)

    server.script = lambda found: completion(KEY) if found.text == "echo" else by_first_word(found)
    blend = fastnlg.Blend.fit([*"12345", "echo"], None, range(6), [judge])
    blend.save(tmp_path / "blend")
    shown += [repr(judge), judge.signature, str(pickle.dumps((judge, blend)))]
    shown += [str((tmp_path / name).read_bytes()) for name in ("replies", "blend")]
    assert not any("6789" in text.replace(server.url, "") for text in shown)
    assert fastnlg.Blend.load(tmp_path / "blend").metrics[0].api_key_env is None


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": f"http://me:{KEY}@127.0.0.1:1/v1"},
        {"base_url": f"http://127.0.0.1:1/v1?key={KEY}"},
        {"base_url": f"http://me:{KEY}/v1"},
        {"api_key_env": KEY},
        {"api_key_env": "UNSET_KEY"},
        {"api_key_env": "BROKEN_KEY"},
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(server, monkeypatch, options):
    monkeypatch.setenv("BROKEN_KEY", f"{KEY}\nrest")
    with pytest.raises(ValueError, match=r"base_url|api_key_env|BROKEN_KEY") as caught:
        server.judge(**options).sentence("3")
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert not server.requests


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_proxy_gets_nothing_meant_for_this_machine(server, monkeypatch, variable, host):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serving() as proxy:
        monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        assert server.judge(base_url=server.url.replace("127.0.0.1", host)).sentence("3") == 3
        assert not proxy.requests


def test_which_addresses_are_this_machines():
    local = [
        "127.8.0.1",
        "127.1",
        "0.0.0.0",
        "[::1]",
        "[::ffff:7f00:1]",
        "LocalHost.",
        "a.localhost",
    ]
    others = ["192.0.2.1", "localhost.example", "127.0.0.1.example"]
    found = [host for host in local + others if Endpoint(f"https://{host}/v1", None).is_local]
    assert found == local  # Nothing is sent or looked up.


def fussy(request):
    """It rejects each setting in the words of DeepSeek or of Azure's reasoning models."""
    if "max_tokens" in request.body:
        return error(
            400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        )
    if "temperature" in request.body:
        return error(400, "Unsupported value: 'temperature' does not support 0.0 with this model.")
    if request.body["response_format"]["type"] == "json_schema":
        return error(400, "This response_format type is unavailable now")
    return by_first_word(request)


def test_it_adapts_once_to_a_server_that_rejects_settings(server):
    server.script, judge = fussy, server.judge()
    assert (judge.corpus(TEXTS).score, judge.sentence("4")) == (3, 4)
    assert len(server.requests) == 3 + len(TEXTS) + 1
    settings = {k: v for k, v in server.requests[-1].body.items() if k not in ("model", "messages")}
    assert settings == {"max_completion_tokens": 512, "response_format": {"type": "json_object"}}

    server.requests.clear()
    assert server.judge().corpus([*TEXTS, "1", "5", "2 more", "4 more"]).score == 3
    assert len(server.requests) == 3 + 4


def test_it_does_without_any_response_format(server):
    rejection = error(422, "response_format: extra inputs are not permitted")
    server.script = lambda r: rejection if "response_format" in r.body else by_first_word(r)
    assert server.judge().corpus(["2", "4"]).score == 3


def test_an_error_that_echoes_a_text_changes_no_setting(server):
    server.script = lambda r: error(400, r.text) if "risk" in r.text else by_first_word(r)
    result = server.judge(concurrency=1).corpus(["risk temperature", "3", "risk max_tokens", "1"])
    assert (result.score, result.failures) == (2, {"rejected": 2})
    assert (server.requests[-1].body["temperature"], len(server.requests)) == (0, 5)


@pytest.mark.parametrize("ending", ["abort", "error", "insufficient_system_resource"])
def test_an_aborted_completion_is_asked_again_and_never_cached(server, ending):
    aborted = completion('{"appropriateness": 1', ending)
    server.script = lambda request: by_first_word(request) if server.requests[3:] else aborted
    assert server.judge(max_retries=1).statistics(["3"]).failures == {"server_error": 1}
    assert (server.judge().sentence("3"), len(server.requests)) == (3, 4)


@pytest.mark.parametrize(
    ("text", "read", "system", "is_cut"),
    [
        ("low tide " * 3000, 4000, None, True),
        ("潮水很低" * 4000, 3000, None, True),
        ("low tide " * 2000, 4096, "fp_ollama", True),
        ("low tide " * 1000, 2050, "fp_ollama", True),
        ("low tide " * 2000, 4096, None, False),
        ("low tide " * 2000, 4300, "fp_ollama", False),
        ("low tide " * 3000, None, None, False),
        ("=" * 30_000, 700, None, False),
    ],
    ids=range(8),
)
def test_a_prompt_that_the_server_cut_is_too_long(server, text, read, system, is_cut):
    fields = {"usage": {"prompt_tokens": read}, "system_fingerprint": system}
    server.script = lambda request: reporting(by_first_word(request), **fields)
    for _ in range(2):
        found = server.judge().statistics([f"3 {text}"])
        assert found.failures == ({"too_long": 1} if is_cut else {})
    assert len(server.requests) == 1 + is_cut
