"""In place of `pycocoevalcap.cider.cider`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastnlg.base.arrays import Values
from fastnlg.compat.as_cited import AS_CITED
from fastnlg.compat.originals import fall_through
from fastnlg.compat.pycocoevalcap._captions import Captions, as_columns
from fastnlg.compat.weights import score_with_weights
from fastnlg.io.files import FilePath
from fastnlg.metrics.cider import CIDEr
from fastnlg.models.reference_tables import CIDErTable


class Cider:
    """CIDEr-D. `test` and `refs` are ignored, as in the original.

    Args:
        table: Fixed document frequencies: a CIDErTable, or the path of one. Without it, they are
            counted in each call's references.

    >>> gts = {1: ["a dog runs on the beach"], 2: ["a bus waits in the rain"]}
    >>> Cider().compute_score(gts, {1: ["a dog runs on the beach"], 2: ["a cat"]})[1].round(2)
    array([10.,  0.])
    """

    def __init__(
        self,
        test: object = None,
        refs: object = None,
        n: int = 4,
        sigma: float = 6.0,
        *,
        table: CIDErTable | FilePath | None = None,
    ) -> None:
        reading = {"tokenize": "none", **AS_CITED} if table is None else {"raw_references": True}
        self._metric = CIDEr(n=n, sigma=sigma, table=table, **reading)

    def compute_score(self, gts: Captions, res: Captions) -> tuple[np.float64, Values]:
        """The mean and each image's score."""
        result = score_with_weights(self._metric, *as_columns(gts, res))
        return np.float64(result.score), result.segments

    def method(self) -> str:
        return "CIDEr"


class CiderD:
    """The call shape of self-critical training, in which an image may have many sampled captions.

    Args:
        df: "corpus", or as the `table` of Cider.
    """

    def __init__(
        self, n: int = 4, sigma: float = 6.0, df: CIDErTable | FilePath = "corpus"
    ) -> None:
        try:
            self._cider = Cider(n=n, sigma=sigma, table=None if df == "corpus" else df)
        except FileNotFoundError as error:
            cure = "pyciderevalcap's pickles are not read, so pass df=CIDErTable.fit(references)"
            raise OSError(error.errno, f"{error.strerror}; {cure}", error.filename) from None

    def compute_score(
        self, gts: Captions, res: Iterable[Mapping[str, Any]]
    ) -> tuple[np.float64, Values]:
        """An item of `res` is {"image_id": image, "caption": [caption]}, and gets one score."""
        samples = dict(enumerate(res))
        return self._cider.compute_score(
            {index: gts[sample["image_id"]] for index, sample in samples.items()},
            {index: sample["caption"] for index, sample in samples.items()},
        )

    def method(self) -> str:
        return "CIDEr-D"


__getattr__ = fall_through(__name__)
