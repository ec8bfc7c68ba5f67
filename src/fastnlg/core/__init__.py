"""What every metric is built on: inputs, rows, statistics, scores and files."""
