"""What is fitted once and then used by metrics."""
