"""From an accepted file to a build: its chunks, card, figures and warnings."""
