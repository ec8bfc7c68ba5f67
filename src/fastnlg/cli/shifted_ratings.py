"""Whether ratings were numbered one too high, by the evidence of the texts."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

from fastnlg.cli.text_files import TestSet
from fastnlg.core.errors import InputWarning
from fastnlg.core.scoring import score_systems

LEVEL = 0.01


def fit_the_segment_before(
    ratings: Mapping[str, Sequence[float | None]], test_set: TestSet
) -> bool:
    """True if chrF follows the ratings of the next segment, and better than those of its own."""
    import numpy as np

    from fastnlg.analysis.uncertainty import Independent

    human = np.array([ratings[system] for system in test_set.systems], float)[:, 1:]
    rated = ~np.isnan(human)
    if test_set.references is None or len(np.unique(human[rated])) < 2:
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # The user did not ask for chrF.
        results = score_systems(test_set.systems, test_set.references, "chrf")
    chrf = np.array([scores["chrf"].segments for scores in results.values()])
    columns = {"own": chrf[:, 1:][rated], "before": chrf[:, :-1][rated]}
    found = Independent("pearson", columns, human[rated])
    return (
        found.values["before"] > max(0, found.values["own"])
        and found.p_value("before") < LEVEL
        and found.p_value_between("before", "own") < LEVEL
    )
