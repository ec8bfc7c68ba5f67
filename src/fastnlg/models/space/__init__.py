"""Latent semantic spaces."""
