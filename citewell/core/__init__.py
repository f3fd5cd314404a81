"""Plain types, errors and settings that every other layer shares."""
