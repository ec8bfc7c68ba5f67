"""What is built on all pairs: minimum-Bayes-risk selection and near-duplicates."""
