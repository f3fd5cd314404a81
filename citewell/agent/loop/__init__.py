"""The tool loop: the model chooses a call, the gate decides on it, and code runs and records it."""
