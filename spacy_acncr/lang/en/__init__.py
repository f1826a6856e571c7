"""What is known of English: words, agreement, salience and the language model."""
