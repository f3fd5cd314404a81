"""The fixed workflow that turns evidence into a cited answer."""
