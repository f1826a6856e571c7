"""Training: corpora, gold labels, the optimizer, and runs that can be resumed."""
