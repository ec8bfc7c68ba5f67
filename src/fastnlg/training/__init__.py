"""Metrics at work in training and decoding."""
