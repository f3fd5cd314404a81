"""Stored documents: what they hold, who may read them, and their dates."""
