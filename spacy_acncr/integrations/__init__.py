"""Wrappers for other libraries' splitters. Each needs its extra, and is imported by name."""
