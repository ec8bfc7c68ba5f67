"""Corpora too large for memory: files and tables in batches, Ray and Spark."""
