"""Measures the agent on a set of tasks, by the effects that each trial had in a temporary installation."""
