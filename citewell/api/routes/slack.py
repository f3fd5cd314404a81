"""The routes that Slack calls, which its signature guards in place of a key, and the app's manifest."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from citewell.api.cookies import public_url
from citewell.api.dependencies import SlackDep
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.runs import Json
from citewell.slack.manifest import EVENTS_PATH, manifest

MANIFEST_PATH = "/slack/manifest"

router = APIRouter(include_in_schema=False)


@router.get(MANIFEST_PATH)
def slack_manifest(request: Request) -> Json:
    return manifest(public_url(request))


@router.post(EVENTS_PATH)
async def slack_events(request: Request, slack: SlackDep) -> Response:
    if slack is None:
        raise NotFound("Slack is not set up.", "Set CITEWELL_SLACK_BOT_TOKEN and CITEWELL_SLACK_SIGNING_SECRET.")
    body = (await request.body()).decode(errors="replace")
    try:
        reply = await run_in_threadpool(slack.handle, body, request.headers, public_url(request))
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        # Bolt reads the body before it checks the signature. What its listeners raise does not come here.
        raise InvalidInput("This is not a request from Slack.", "Give this address only to Slack.") from None
    return Response(reply.body, reply.status, reply.first_headers_without_set_cookie())
