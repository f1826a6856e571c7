"""What the resolvers know of a language: English, and a default that knows no words."""
