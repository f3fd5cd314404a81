"""The wiring that builds every service from the settings, and the `Citewell` class over it."""
