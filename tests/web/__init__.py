"""A package, so that the browser and its servers are closed when its last test ends."""
