"""Arrow columns read in place, beside the same columns turned into lists first."""

import pyarrow as pa
from race import Peer

import fastnlg


def test_arrow_columns(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.BLEU().corpus(hypotheses, references, threads=threads).score

    def through_lists(hypotheses, references):
        return ours(hypotheses.to_pylist(), references.to_pylist(), threads=1)

    columns = [pa.array(column) for column in pairs]
    race("BLEU from Arrow", columns, ours, [Peer("to_pylist, one thread", through_lists)])
