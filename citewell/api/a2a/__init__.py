"""Citewell as an A2A agent. A task is a run."""
