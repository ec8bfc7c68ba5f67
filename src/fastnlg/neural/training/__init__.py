"""Training the classifiers of the dialogue metrics."""
