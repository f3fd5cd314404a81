"""Protected resource metadata (RFC 9728), by which an MCP client finds the provider that gives tokens for `/mcp`."""

from fastapi import APIRouter
from starlette.requests import HTTPConnection, Request

from citewell.api.cookies import public_url
from citewell.api.dependencies import AccessDep, SettingsDep
from citewell.core.errors import NotFound
from citewell.core.runs import Json
from citewell.core.settings import Settings

METADATA = "/.well-known/oauth-protected-resource"
MCP = "/mcp"

router = APIRouter(include_in_schema=False)


@router.get(METADATA)
@router.get(METADATA + MCP)
def protected_resource(request: Request, access: AccessDep, settings: SettingsDep) -> Json:
    if access.provider is None:
        raise NotFound("OAuth is not set up.", "Connect with a key, or set CITEWELL_OIDC_ISSUER.", "no_sign_on")
    return {
        "resource": public_url(request) + MCP,
        "resource_name": "Citewell",
        # As the provider spells it, since clients compare it letter for letter.
        "authorization_servers": [access.provider.discover()[0]["issuer"]],
        "scopes_supported": _scopes(settings),
        "bearer_methods_supported": ["header"],
    }


def challenge(request: HTTPConnection, settings: Settings) -> dict[str, str]:
    """The header of a 401 from `/mcp` that starts a client's sign-in."""
    if not settings.oidc_issuer or request.scope["path"] != MCP:
        return {}
    fields = {"resource_metadata": public_url(request) + METADATA + MCP, "scope": " ".join(_scopes(settings))}
    fields |= {"error": "invalid_token"} if "authorization" in request.headers else {}
    return {"WWW-Authenticate": "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items())}


def _scopes(settings: Settings) -> list[str]:
    return (settings.oidc_mcp_scopes or settings.oidc_scopes).replace(",", " ").split()
