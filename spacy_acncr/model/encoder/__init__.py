"""From a Text to a vector for each token."""
