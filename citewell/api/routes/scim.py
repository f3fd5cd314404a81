"""The SCIM endpoint, through which a directory such as Entra or Okta keeps users and groups up to date."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from citewell.api.cookies import public_url
from citewell.api.dependencies import AccessDep, AdminDep, Caller
from citewell.api.problems import SCIM

router = APIRouter(include_in_schema=False)


@router.api_route(SCIM + "{path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
async def provision(path: str, request: Request, access: AccessDep, admin: AdminDep, caller: Caller) -> Response:
    body = await request.body()

    def respond() -> Response:
        server = access.scim
        from scim2_server.requests import ScimRequest

        asked = ScimRequest(
            request.method, public_url(request) + SCIM, path, request.query_params, request.headers, body
        )
        response, disabled = server.handle(caller, asked)
        for user in disabled:
            admin.offboarding.stop(user)
        if response.body is None:
            return Response(None, response.status, response.headers)
        return JSONResponse(response.body, response.status, response.headers)

    return await run_in_threadpool(respond)
