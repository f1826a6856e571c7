"""A Doc as the resolvers see it, and the clusters in `doc.spans`."""
