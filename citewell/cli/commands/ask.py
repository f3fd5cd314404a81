"""The commands that ask."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from citewell.cli.options import AsJson, AsOf, AsUser, InCollection, InConversation, Password, Quote, Strict


def ask(
    question: Annotated[str, Argument(help="The question, in quotes.")],
    more_docs: Annotated[list[Path] | None, Argument(hidden=True, metavar="")] = None,
    docs: Annotated[
        list[Path] | None,
        Option(metavar="PATH...", help="Ask only these files and folders, without adding them to the shared index."),
    ] = None,
    as_of: AsOf = None,
    collection: InCollection = None,
    conversation: InConversation = None,
    replaces: Annotated[
        str | None, Option(metavar="RUN", help="Take the place of this turn, which `conversations show` names.")
    ] = None,
    quote: Quote = False,
    strict: Strict = False,
    password: Password = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, and cite the place that says so."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.cli.private_folder import private_copy
    from citewell.core.errors import InvalidInput
    from citewell.core.query import make_query
    from citewell.core.records import dump
    from citewell.core.runs import Json

    if more_docs and not docs:
        raise InvalidInput("The question has to be one argument.", "Put it in quotes.")
    if docs and (user or collection):
        raise InvalidInput(
            "--docs asks files that are in no collection and have no readers.", "Leave out --as and --collection."
        )
    asked: Json = {"question": make_query(question, as_of).text, "as_of": as_of, "collection": collection}
    asked |= {"conversation_id": conversation, "mode": "quote" if quote else "auto", "strict": strict}
    asked["replaces"] = replaces
    if docs:
        with private_copy([*docs, *(more_docs or [])], password) as (client, documents):
            if not documents:
                raise Exit(1)
            answer = client.ask(**asked, documents=documents)
    else:
        with connect(user, models=True) as client:
            answer = client.ask(**asked)
    print_json(dump(answer)) if as_json else show.answer(answer)


def search(
    query: Annotated[str, Argument(help="Words or a question, in quotes.")],
    top_k: Annotated[int, Option("--top-k", "-k", help="How many passages to show.")] = 10,
    as_of: AsOf = None,
    collection: InCollection = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Find the passages that best match a query."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.query import make_query
    from citewell.core.records import dump

    body: dict[str, Any] = {
        "query": make_query(query, as_of, top_k=top_k).text,
        "top_k": top_k,
        "as_of": as_of,
        "collection": collection,
    }
    with connect(user, models=True) as client:
        result = client.search(**body)
    print_json(dump(result)) if as_json else show.hits(result)
