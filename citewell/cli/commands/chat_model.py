"""The commands that connect a chat model without a restart."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from citewell.cli.options import AsJson, AsUser
from citewell.core.runs import Json

commands = Typer(help="Connect, test and disconnect the server's chat model, or a tenant's.", no_args_is_help=True)

_Scope = Annotated[Literal["server", "tenant"] | None, Option(help="By default the server's, for the admin key.")]


@commands.command()
def show(user: AsUser = None, as_json: AsJson = False) -> None:
    """List the models in use."""
    _show(_call(user, "GET", None), as_json)


@commands.command()
def connect(
    model: Annotated[str, Argument(help="Its name on that server, or such as openai:gpt-5.4.")] = "",
    url: Annotated[str, Option(help="An OpenAI-compatible server.")] = "",
    key: Annotated[str | None, Option(envvar="CITEWELL_LLM_API_KEY", help="It is stored encrypted.")] = None,
    scope: _Scope = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Test a model, and use it from the next question on if it replies."""
    _show(_call(user, "PUT", scope, json={"url": url, "model": model, "api_key": key}), as_json)


@commands.command()
def test(scope: _Scope = None, user: AsUser = None, as_json: AsJson = False) -> None:
    """Ask each connected model to call a tool."""
    from citewell.cli.console import print_outcome

    found = _call(user, "POST", scope, path="chat-model/test")
    said = [each["failure"] or f"{each['model']} replied in {each['milliseconds']:,} ms." for each in found["trials"]]
    print_outcome(found, "\n".join(said) or "No chat model is connected.", as_json)
    raise Exit(int(any(each["failure"] for each in found["trials"])))


@commands.command()
def disconnect(scope: _Scope = None, user: AsUser = None, as_json: AsJson = False) -> None:
    """Forget the stored model and its key."""
    _show(_call(user, "DELETE", scope), as_json)


def _call(user: str | None, method: str, scope: str | None, path: str = "chat-model", json: Json | None = None) -> Json:
    from citewell.cli import connection

    with connection.connect(user) as client:
        return client.call(Json, method, path, params={"scope": scope} if scope else {}, json=json)


def _show(found: Json, as_json: bool) -> None:
    from citewell.cli.console import print_outcome

    said = [
        f"The {each['scope']}'s {each['tier']} model: {each['model'] or 'default'} {each['url']}".strip()
        for each in found["models"]
    ]
    print_outcome(found, "\n".join(said) or "No chat model is connected, so answers are quoted.", as_json)
