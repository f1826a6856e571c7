"""Rewriting pronouns. Tags and a parse make it more accurate, but it needs only clusters."""
