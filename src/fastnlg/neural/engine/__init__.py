"""Finding, loading and feeding pretrained models."""
