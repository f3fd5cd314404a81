"""The catalog's queries, one subject a module. A `Transaction` has them all."""
