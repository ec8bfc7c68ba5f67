"""The metrics that run a neural model."""
