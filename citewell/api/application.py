"""The FastAPI application."""

from collections.abc import Callable
from functools import cached_property
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from citewell.api import (
    actions,
    chat_models,
    contents,
    conversations,
    documents,
    feedback,
    glossary,
    openai,
    oversight,
    pictures,
    questions,
    reports,
    runs,
    sessions,
    sql,
    upkeep,
    uploads,
    users,
)
from citewell.api.describing import DESCRIPTION, describe
from citewell.api.guard import Guard
from citewell.api.pages import add_pages
from citewell.api.problems import add_handlers
from citewell.core.errors import Problem, Unavailable
from citewell.parts import Parts


def create_app(parts: Parts, is_ready: Callable[[], bool] = lambda: True) -> FastAPI:
    # FastAPI's documentation pages load their scripts from a CDN, so they are left out.
    app = FastAPI(title="Citewell", description=DESCRIPTION, version=version("citewell"), docs_url=None, redoc_url=None)
    app.state.parts = parts
    app.add_middleware(Guard, parts=parts)
    add_handlers(app)
    for routes in (
        sessions,
        users,
        uploads,
        documents,
        contents,
        questions,
        runs,
        pictures,
        feedback,
        chat_models,
        conversations,
        glossary,
        oversight,
        sql,
        actions,
        reports,
        upkeep,
        openai,
    ):
        # `Guard` checks the key; this only says so in the OpenAPI document.
        described = [Depends(HTTPBearer(auto_error=False))]
        app.include_router(routes.router, dependencies=described, responses={"4XX": {"model": Problem}})

    @app.get("/readyz")
    async def ready() -> dict[str, str]:
        """200 once the models are loaded, and any files named at start are searchable."""
        if not is_ready():
            raise Unavailable("Citewell is starting.", "Try again shortly.", "starting")
        return {"status": "ready"}

    app.router.add_route("/mcp", _Mcp(app), include_in_schema=False)  # type: ignore[arg-type]
    add_pages(app)
    describe(app)
    return app


class _Mcp:
    def __init__(self, api: FastAPI) -> None:
        self._api = api

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = await run_in_threadpool(lambda: self._endpoint)
        await endpoint(scope, receive, send)

    @cached_property
    def _endpoint(self) -> ASGIApp:
        from citewell.api.mcp.serving import Endpoint

        return Endpoint(self._api)
