"""The spaCy components, their factories and the registered architecture."""
