"""Users, keys, and who may read or write what."""
