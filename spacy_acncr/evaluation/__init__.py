"""Metrics, the registered scorer, and errors by kind."""
