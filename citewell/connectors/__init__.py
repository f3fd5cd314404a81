"""Many files at once: a folder, its manifest, and keeping the documents in step with it."""
