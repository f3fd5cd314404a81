"""What the parsers' tests look at in a parsed file."""


def texts(parsed, kind=None):
    return [block.text for block in parsed.blocks if kind in (None, block.kind)]


def contents(parsed):
    return [(block.kind, block.text) for block in parsed.blocks]


def codes(parsed):
    return [warning.code for warning in parsed.warnings]
