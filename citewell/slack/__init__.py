"""The Slack app. `events.py` and `workspace.py` need the extra `slack`, and load only once it is set up."""
