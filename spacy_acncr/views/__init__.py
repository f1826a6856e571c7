"""What users read from `doc.spans`: clusters, rewritten text and HTML."""
