"""Measuring the agent on a set of tasks, by what each trial did to a world of its own."""
