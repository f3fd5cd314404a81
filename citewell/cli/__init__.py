"""The `citewell` command. It translates and holds no rules."""
