"""Padded arrays of token ids as a column of texts. The reader is cpp/bindings/token_batch.cpp."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

from fastnlg import _native
from fastnlg.base.arrays import Array, Integers
from fastnlg.base.settings import check_integer

OUTSIDE, TOKEN, END = 0, 1, 2  # What a position is to its row's text.
MAX_ID = 2**63 - 1


class TokenBatch:
    """A padded batch of token ids, which metrics and rewards read without decoding.

    A row's text is its ids up to its first end token, less the padding. Negative ids, such as the
    -100 of labels, are padding too. Padding may be on either side, and may be the end token.

    Args:
        ids: A NumPy array or a torch tensor of any integer type, on any device, of shape
            [rows, length]. Several references or samples for each row are [rows, count, length].
        eos_token_id: The end token, or several.
        pad_token_id: The padding, or several ids to skip, such as a start token too.

    >>> from fastnlg import ROUGE
    >>> outputs = TokenBatch([[7, 8, 2, 5], [0, 0, 7, 9]], eos_token_id=2, pad_token_id=0)
    >>> list(outputs)
    [[7, 8], [7, 9]]
    >>> ROUGE(1).corpus(outputs, TokenBatch([[7, 8, -100], [7, 8, -100]])).segments
    array([1. , 0.5])
    """

    def __init__(
        self,
        ids: Any,
        eos_token_id: int | Iterable[int] | None = None,
        pad_token_id: int | Iterable[int] | None = None,
    ) -> None:
        import numpy as np

        self._device = ids.device if hasattr(ids, "detach") else None
        self._ids = _as_array(ids)
        self._special = _as_ids("eos_token_id", eos_token_id), _as_ids("pad_token_id", pad_token_id)
        self.roles = np.empty(self.shape, np.uint8)
        rows = math.prod(self.shape[:-1])
        self.texts = _native.read_ids(self._ids.data, rows, *self._special, self.roles.data)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._ids.shape

    @property
    def mask(self) -> Any:
        """True at each row's tokens and at its end token: the steps that a loss should count.

        Like all that is computed from a batch, it is a tensor on the ids' device if they were one.
        """
        return self.like(self.roles != OUTSIDE)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[list[Any]]:
        """Each row's ids, or for three dimensions the ids of each of its texts that has any."""
        for ids, kept in zip(self._ids, self.roles == TOKEN, strict=True):
            if ids.ndim == 1:
                yield ids[kept].tolist()
            else:
                yield [text[own].tolist() for text, own in zip(ids, kept, strict=True) if own.any()]

    def __repr__(self) -> str:
        return f"<TokenBatch of shape {self.shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return TokenBatch, (self.like(self._ids), *self._special)

    def column(self, name: str, lists: bool) -> _native.ArrowColumn:
        if len(self.shape) == 2:
            return self.texts
        if not lists:
            raise ValueError(f"{name} has the shape {self.shape}; pass one of [rows, length]")
        return self.groups()

    def groups(self) -> _native.ArrowColumn:
        """Each row as a list of references, which is empty if the row has only padding."""
        return _native.group_ids(self.texts, math.prod(self.shape[1:-1]))

    def like(self, values: Array) -> Any:
        """As a tensor beside the ids, if they were one. Not every device has float64."""
        if self._device is None:
            return values
        import torch

        dtype = torch.float32 if values.dtype.kind == "f" else None
        return torch.as_tensor(values, dtype=dtype, device=self._device)


def _as_array(ids: Any) -> Integers:
    """A copy, so that the batch is not changed through the caller's array."""
    import numpy as np

    if hasattr(ids, "detach"):
        ids = ids.detach().cpu()
        ids = (ids.float() if ids.is_floating_point() else ids).numpy()
    try:
        array = np.asarray(ids)
    except ValueError as error:
        raise ValueError(
            "the rows of ids differ in length; pad them, or wrap them in fastnlg.Tokens"
        ) from error
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"ids holds values of type {array.dtype}; pass integer token ids")
    if array.ndim not in (2, 3) or 0 in array.shape[1:-1]:
        raise ValueError(
            f"ids has the shape {array.shape}; pass [rows, length], or [rows, count, length]"
        )
    if array.dtype.kind == "u" and int(array.max(initial=0)) > MAX_ID:
        raise ValueError(
            f"ids holds {array.max()}; pass ids below 2^63, and padding as a signed type"
        )
    return np.array(array, np.int64, order="C")


def _as_ids(name: str, given: Any) -> list[int]:
    given = given.tolist() if hasattr(given, "tolist") else given
    ids = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    for one in ids:
        check_integer(name, one, -MAX_ID, MAX_ID)
    return [int(one) for one in ids]
