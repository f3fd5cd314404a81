"""Every error as an RFC 9457 problem document."""

from dataclasses import replace
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from citewell.core import metrics
from citewell.core.errors import CitewellError, DiskFull, InvalidInput, Problem
from citewell.core.records import dump
from citewell.core.request_context import origin

MEDIA_TYPE = "application/problem+json"
SCIM = "/scim/v2"
_SCIM_ERROR = "urn:ietf:params:scim:api:messages:2.0:Error"
_OF_OPENAI = ("/v1/models", "/v1/chat/")
"""Their clients look for the cause under `error`."""
_SEE_ROUTES = "The routes and their fields are in /openapi.json."


def openai_error(problem: Problem) -> dict[str, str | None]:
    kind = "server_error" if problem.status >= 500 else "invalid_request_error"
    return {"message": f"{problem.detail} {problem.hint}".strip(), "type": kind, "param": None, "code": problem.code}


def problem_response(path: str, problem: Problem, headers: dict[str, str] | None = None) -> JSONResponse:
    headers = ({"WWW-Authenticate": "Bearer"} if problem.status == 401 else {}) | (headers or {})
    if problem.status in (429, 503):
        metrics.REFUSALS.labels(problem.code).inc()
        headers |= {"Retry-After": str(problem.retry_after)} if problem.retry_after else {}
    if path.startswith(SCIM):
        error = {"schemas": [_SCIM_ERROR], "status": str(problem.status), "detail": f"{problem.detail} {problem.hint}"}
        return JSONResponse(error, problem.status, headers, "application/scim+json")
    problem = replace(problem, request_id=origin().request_id)
    body = {name: value for name, value in dump(problem).items() if value is not None}
    if path.startswith(_OF_OPENAI):
        body["error"] = openai_error(problem)
        # The run goes on, and the official client would start two more beside it.
        headers |= {"X-Should-Retry": "false"} if problem.status == 504 else {}
    return JSONResponse(body, problem.status, headers, MEDIA_TYPE)


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(CitewellError)
    def known(request: Request, error: CitewellError) -> JSONResponse:
        return problem_response(request.url.path, error.problem())

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:] or first["loc"])).encode(errors="replace").decode()[:80]
        if first["type"] == "json_invalid" or (field == "body" and first["type"] != "missing"):
            detail, hint = "The body is not a JSON object.", "Send one, with Content-Type: application/json."
        else:
            cause = "there is no such field" if first["type"] == "extra_forbidden" else first["msg"]
            detail, hint = f"{field}: {cause}.", _SEE_ROUTES
        return problem_response(request.url.path, InvalidInput(detail, hint).problem())

    @app.exception_handler(HTTPException)
    def routing(request: Request, error: HTTPException) -> JSONResponse:
        # A limit that trips while FastAPI reads the body arrives wrapped in its own error.
        if isinstance(cause := DiskFull.of(error.__cause__) or error.__cause__, CitewellError):
            return problem_response(request.url.path, cause.problem())
        status = HTTPStatus(error.status_code)
        problem = Problem(
            title=status.phrase, status=status.value, code=status.name.lower(), detail=error.detail, hint=_SEE_ROUTES
        )
        return problem_response(request.url.path, problem, dict(error.headers or {}))
