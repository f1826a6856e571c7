"""What grammar and the conventions of writing settle, whatever a resolver's scores say."""
