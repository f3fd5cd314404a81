"""Routes for a tenant's glossary."""

from fastapi import APIRouter

from citewell.api.bodies import Body
from citewell.api.guard import App, Caller

router = APIRouter(prefix="/v1/glossary")


class GlossaryText(Body):
    text: str


@router.get("")
def get_glossary(app: App, caller: Caller) -> GlossaryText:
    """For admins: the tenant's own terms."""
    return GlossaryText(text=app.glossary.get(caller))


@router.put("")
def put_glossary(body: GlossaryText, app: App, caller: Caller) -> GlossaryText:
    """Replaces the glossary. It holds from the next question on."""
    app.glossary.replace(caller, body.text)
    return body
