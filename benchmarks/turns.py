"""A pytest plug-in by which two runs of the suite take turns, round by round.

A shared machine changes its speed from one second to the next, so only rounds that lie side by
side can be compared. Exactly one of the two processes works at any time.
"""

from __future__ import annotations

import json
import os

import pytest

Place = list[str | int]  # A case's file, and its number in that file.


class Turns:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = os.fdopen(incoming), outgoing
        self._place: Place = []
        self._other: Place | None = []  # None once the other run has ended.

    def give_way(self) -> None:
        """Let the other run work, until it gives way in its turn."""
        try:
            os.write(self._outgoing, f"{json.dumps(self._place)}\n".encode())
        except BrokenPipeError:
            self._other = None
        else:
            self._wait()

    def _wait(self) -> None:
        self._other = json.loads(self._incoming.readline() or "null")

    def pytest_collection_finish(self) -> None:
        self._wait()  # The gate starts one of the two.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Start each case together, even if the other run skips or fails some."""
        file = item.path.name
        self._place = [file, int(self._place[1]) + 1 if self._place[:1] == [file] else 0]
        self.give_way()
        while self._other is not None and self._other < self._place:
            self.give_way()
