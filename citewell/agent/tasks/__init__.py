"""Tasks: runs that plan their calls first, and can be steered while they go."""
