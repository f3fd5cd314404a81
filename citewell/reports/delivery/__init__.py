"""Destinations, and getting something to one by e-mail or signed webhook."""
