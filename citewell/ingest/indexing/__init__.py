"""Keeping the index in step with the catalog, and both free of what was deleted."""
