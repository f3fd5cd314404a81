"""The checkpoints of runs that answer. They are stored, so a change to their fields needs a migration."""
