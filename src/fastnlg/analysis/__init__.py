"""What is concluded from scores."""
