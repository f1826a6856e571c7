"""Linguistic features of mentions and their pairs, from spaCy's predicted annotation."""
