"""The network: from a Text to token vectors, mentions and scored candidates."""
