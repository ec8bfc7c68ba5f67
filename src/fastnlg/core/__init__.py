"""The contract of a metric, its results, and the scoring of corpora."""
