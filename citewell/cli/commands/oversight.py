"""The commands that tell admins what is wrong with the documents."""

from citewell.cli.options import AsJson


def conflicts(as_json: AsJson = False) -> None:
    """List the conflicts between documents that answers have met, the most frequent first."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.records import dump

    with connect() as client:
        listed = list(client.conflicts())
    print_json({"conflicts": [dump(each) for each in listed]}) if as_json else show.conflicts(listed)


def flags(as_json: AsJson = False) -> None:
    """List sentences in documents that read like instructions to a model."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.core.records import dump

    with connect() as client:
        listed = list(client.flags())
    if as_json:
        return print_json({"flags": [dump(flag) for flag in listed]})
    lines = [f"{flag.key}, version {flag.version}: {flag.message}" for flag in listed]
    return out.print(plain("\n".join(lines) or "No document is flagged."))
