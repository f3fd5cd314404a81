"""Durable runs: their state, events and dispatch. Knows no kind of run."""
