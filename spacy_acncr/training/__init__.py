"""Training: corpora, gold labels, the objective, and runs that can be resumed."""
