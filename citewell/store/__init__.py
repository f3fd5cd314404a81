"""The catalog, the stored files and the search index."""
