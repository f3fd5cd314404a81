"""The FastAPI application."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from citewell.api import (
    actions,
    chat_models,
    contents,
    conversations,
    documents,
    feedback,
    glossary,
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
from citewell.api.guard import Guard
from citewell.api.pages import add_pages
from citewell.api.problems import add_handlers
from citewell.core.errors import Problem, Unavailable
from citewell.parts import Parts


def create_app(parts: Parts, is_ready: Callable[[], bool] = lambda: True) -> FastAPI:
    # FastAPI's documentation pages load their scripts from a CDN, so they are left out.
    app = FastAPI(title="Citewell", version=version("citewell"), docs_url=None, redoc_url=None)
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

    add_pages(app)
    return app
