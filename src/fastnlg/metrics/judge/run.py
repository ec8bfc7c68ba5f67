"""One corpus's judgements: from the cache where it has them, and each other asked for once."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple, Protocol

from fastnlg.core.progress import progress
from fastnlg.metrics.judge.replies import UNANSWERED, Judgement, Keep, Reply, read_reply
from fastnlg.metrics.judge.task import Segment, Task

if TYPE_CHECKING:
    from fastnlg.metrics.judge.cache import ReplyCache

# A judge whose first replies are all useless is not paid for the rest.
HOPELESS = 20


class Judge(Protocol):
    @property
    def task(self) -> Task: ...

    def settings(self) -> dict[str, object]: ...

    def identity(self) -> object: ...

    def prompt(self, segment: Segment) -> str: ...

    def ask(self, prompts: Sequence[str], keep: Keep, *, proven: bool, threads: int) -> None: ...


class Outcome(NamedTuple):
    """`paid` is false for a reply from the cache, or to an earlier segment of the same texts."""

    judgement: Judgement
    reply: Reply
    paid: bool


def judge_all(
    judge: Judge,
    segments: Iterable[Segment],
    cache: ReplyCache | dict[str, Reply],
    retry_failed: bool,
    threads: int,
    has_rated: bool,
) -> list[Outcome]:
    """`has_rated` says that this judge gave ratings for an earlier batch."""
    identity = json.dumps(judge.identity())
    requests: list[str] = []
    known: dict[str, Outcome] = {}
    wanted: dict[str, str] = {}
    for prompt in map(judge.prompt, segments):
        requests.append(request := sha256(f"{identity}\n{prompt}".encode()).hexdigest())
        if request in known or request in wanted:
            continue
        if (reply := cache.get(request)) is not None:
            known[request] = Outcome(read_reply(reply, judge.task), reply, paid=False)
        if reply is None or (retry_failed and known[request].judgement.failure):
            wanted[request] = prompt

    asked, done, useless = list(wanted), 0, 0
    works = has_rated or any(outcome.judgement.ratings for outcome in known.values())

    def keep(place: int, reply: Reply) -> None:
        nonlocal done, useless, works
        judgement = read_reply(reply, judge.task)
        if answered := reply.failure not in UNANSWERED:
            cache[asked[place]] = reply
        known[asked[place]] = Outcome(judgement, reply, paid=True)
        done, useless, works = done + 1, useless + answered, works or bool(judgement.ratings)
        if report:
            report(done)
        if not works and useless >= HOPELESS:
            raise ValueError(
                f"the judge's first {useless} replies all failed, the last as {judgement.failure} "
                f"({reply.text[:100]!a}); use a model that can follow a JSON schema, or raise "
                "max_tokens if they are cut off"
            )

    if wanted:
        with progress("judging", len(wanted)) as report:
            proven = has_rated or bool(known)
            judge.ask(list(wanted.values()), keep, proven=proven, threads=threads)

    outcomes = []
    for request in requests:
        outcomes.append(known[request])
        known[request] = known[request]._replace(paid=False)
    return outcomes
