"""From scored candidates to entities: the actor's walk, and the confidence of each link."""
