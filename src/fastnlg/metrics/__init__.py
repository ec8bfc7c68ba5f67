"""One module a metric. Each registers its names when imported."""
