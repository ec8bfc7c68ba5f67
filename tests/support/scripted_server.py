"""An OpenAI-compatible server on loopback whose every answer a test decides."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import fastnlg

INPUT_TOKENS, OUTPUT_TOKENS = 100, 7


class Request(NamedTuple):
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][0]["content"]

    @property
    def text(self):
        """The first line of the judged text."""
        return json.loads(re.search(r" to rate:\n(.*)", self.prompt)[1])

    @property
    def dimensions(self):
        return json.loads(self.prompt.rpartition("fits this schema: ")[2])["required"]


def completion(content, finish_reason="stop", model="scripted", **message):
    message = {"role": "assistant", "content": content, **message}
    return 200, {
        "model": model,
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    }


def reporting(answer, **fields):
    """A completion with other fields at its top level."""
    return answer[0], {**answer[1], **fields}


def error(status, message="no", code=None, **headers):
    headers = {"retry-after-ms": "1", **headers}
    return status, {"error": {"message": message, "code": code}}, headers


def by_first_word(request):
    """A text that starts with a number gets it on every dimension. Any other is refused."""
    try:
        rating = float(request.text.split()[0])
    except (ValueError, IndexError):
        return completion(None, refusal="I cannot rate this.")
    return completion(json.dumps(dict.fromkeys(request.dimensions, rating)))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.answer(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request({name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        answer = self.server.script(request) if self.path == "/v1/chat/completions" else error(404)
        if callable(answer):
            answer(self)
            self.close_connection = True
        else:
            self.answer(*answer)

    def answer(self, status, body, headers=()):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"content-length": len(data), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):  # Clients hang up on purpose.
            super().handle()

    def log_message(self, *_):
        pass


class ScriptedServer(ThreadingHTTPServer):
    """`script(request)` gives (status, body[, headers]), or a function that takes the handler."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.models = by_first_word, [], ["scripted"]
        self.closing = threading.Event()

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def judge(self, **options):
        options = {"model": "scripted", "base_url": self.url, "use_source": False, **options}
        return fastnlg.LLMEval(**options)

    def stall(self, _handler):
        self.closing.wait(30)


@contextmanager
def serving():
    with ScriptedServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
