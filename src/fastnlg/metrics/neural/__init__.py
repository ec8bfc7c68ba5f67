"""Metrics that run a transformers model. They need the `neural` extra."""
