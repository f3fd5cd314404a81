"""Connectors keep documents in step with the places where a company's files live, and with their permissions.

`base.py` has what a connector implements, `sources/` has one module for each kind of source, and the rest is shared.
"""
