"""Training on many documents at once, as a GPU needs: the teacher and its students."""
