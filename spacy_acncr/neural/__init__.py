"""The actor-critic resolver: Text → token vectors → mentions → scored candidates → links."""
