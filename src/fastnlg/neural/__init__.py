"""All that runs a neural network."""
