"""Conversations as their owners and other clients meet them."""
