"""The OpenAI chat protocol, for the front ends and libraries that speak it."""

import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from citewell.api.cookies import public_url
from citewell.api.dependencies import (
    AccessDep,
    Caller,
    QuestionsDep,
    SearchDep,
)
from citewell.api.problems import openai_error
from citewell.api.routes.questions import AnswerOptions, NewRun
from citewell.api.run_events import HEARTBEAT, answer_of, event_stream, events
from citewell.core import limits
from citewell.core.errors import CitewellError, InvalidInput, NotFound
from citewell.core.principal import Principal, fold
from citewell.core.records import dump
from citewell.core.results import Answer
from citewell.core.runs import Event, Json
from citewell.reports.rendering.answers import MARKER, citation_title, citation_url, content_of
from citewell.reports.rendering.labels import words_for

# A request for a chat completion, as far as it bears on a cited answer.


class _Lenient(BaseModel):
    """Clients send settings such as `temperature` unasked, and the protocol keeps gaining more."""

    model_config = ConfigDict(extra="ignore", str_max_length=limits.MAX_JSON_BYTES)


class ContentPart(_Lenient):
    type: str
    text: str = ""


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class ResponseFormat(_Lenient):
    type: str


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class CompletionRequest(_Lenient):
    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: int | None = None
    response_format: ResponseFormat | None = None
    tool_choice: str | dict[str, Any] | None = None
    citewell: AnswerOptions = AnswerOptions()

    def question(self) -> str:
        """Refuses what a client would rely on and not get."""
        last = next(reversed(self._spoken()), None)
        if last is None or last.role != "user":
            raise InvalidInput("The last message is not the user's.", "End `messages` with the question.")
        if isinstance(last.content, list) and any(part.type != "text" for part in last.content):
            raise InvalidInput("The question has a part that is not text.", "Add the file as a document, and ask.")
        unmet = {
            "n": self.n not in (None, 1),
            "response_format": self.response_format and self.response_format.type != "text",
            "tool_choice": self.tool_choice not in (None, "auto", "none"),
        }
        if name := next((name for name, is_unmet in unmet.items() if is_unmet), None):
            raise InvalidInput(
                f"`{name}` asks for what Citewell does not give.",
                "Leave it out: a reply is one cited text.",
                "unsupported_parameter",
            )
        return last.text

    def earlier_questions(self) -> list[str]:
        return [message.text for message in self._spoken()[:-1] if message.role == "user" and message.text.strip()]

    def last_reply(self) -> str:
        return next((message.text for message in reversed(self._spoken()) if message.role == "assistant"), "")

    def _spoken(self) -> list[ChatMessage]:
        """Without instructions, tools' results, and the empty reply that some clients end with."""
        return [each for each in self.messages if each.role == "user" or (each.role == "assistant" and each.text)]


# An answer as a chat completion. Most clients show only the content, so its sources and marks stand in it.


@dataclass(frozen=True, kw_only=True)
class UrlCitation:
    start_index: int
    end_index: int
    title: str
    url: str


@dataclass(frozen=True)
class Annotation:
    url_citation: UrlCitation
    type: Literal["url_citation"] = "url_citation"


@dataclass(frozen=True, kw_only=True)
class CompletionMessage:
    content: str
    annotations: list[Annotation]
    role: Literal["assistant"] = "assistant"


@dataclass(frozen=True)
class Choice:
    message: CompletionMessage
    index: int = 0
    finish_reason: Literal["stop"] = "stop"


@dataclass(frozen=True)
class CompletionUsage:
    """The chat model's tokens over all its calls. A quoted answer takes none."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


@dataclass(frozen=True, kw_only=True)
class Completion:
    id: str
    """The run's."""
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: CompletionUsage
    citewell: Answer


def reply_of(answer: Answer, run_id: str, origin: str, question: str = "") -> CompletionMessage:
    """Each source is linked to the web app, and each marker is annotated with the same address."""

    url = partial(citation_url, answer, run_id, origin)
    words, cited = words_for(answer.text), {citation.id: citation for citation in answer.citations}
    annotations = [
        Annotation(
            UrlCitation(start_index=at.start(), end_index=at.end(), title=citation_title(each, words), url=url(each))
        )
        for at in MARKER.finditer(answer.text)
        if (each := cited.get(at[1]))
    ]
    search = f"\n\n[{words.search}]({origin}/search?{urlencode({'q': answer.understood or question})})"
    return CompletionMessage(content=content_of(answer, url) + search * bool(answer.closest), annotations=annotations)


# A run's sentences as a completion's chunks.

_STARTED_AGAIN = "\n\n(The text above is withdrawn. The answer follows.)\n\n"


class _Sent:
    """The protocol cannot take text back, so a stream that has to says so."""

    def __init__(self) -> None:
        self._text = ""
        self.withdrawn = 0
        """The characters that were sent before the present text."""

    def rest_of(self, text: str, *, is_whole: bool = False) -> str:
        before = self._text
        # A step that is taken again may well arrive at the same words.
        if before.startswith(text) and not is_whole:
            return ""
        self._text = text
        if text.startswith(before):
            return text[len(before) :]
        self.withdrawn += len(before) + len(_STARTED_AGAIN)
        return _STARTED_AGAIN + text


async def chunks(
    head: Json,
    events: AsyncIterator[Event | None],
    completion: Callable[[], Awaitable[Completion]],
    *,
    with_usage: bool,
) -> AsyncIterator[str]:
    """`head` has the fields that every chunk repeats."""

    def chunk(delta: Json, finish_reason: str | None = None, **more: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return _frame(head | {"object": "chat.completion.chunk", "choices": [choice], **more})

    yield chunk({"role": "assistant", "content": ""})
    pieces: list[str] = []
    sent = _Sent()
    async for event in events:
        if event is None:
            yield HEARTBEAT
        elif event.type == "reset":
            del pieces[event.data["keep"] :]
        elif event.type == "sentence" and event.data["index"] <= len(pieces):
            pieces[event.data["index"] :] = [event.data["text"]]
            if more := sent.rest_of("".join(pieces)):
                yield chunk({"content": more})
    try:
        whole = await completion()
    except CitewellError as error:
        yield _frame({"error": openai_error(error.problem())})
        return
    reply, text = whole.choices[0].message, whole.citewell.text
    if rest := sent.rest_of(text, is_whole=True) + reply.content[len(text) :]:
        yield chunk({"content": rest})
    # Only the finished text has its offsets, and the official client can join just one list of these.
    if reply.annotations:
        yield chunk({"annotations": [dump(_moved(each, sent.withdrawn)) for each in reply.annotations]})
    yield chunk({}, "stop", citewell=dump(whole.citewell))
    if with_usage:
        yield chunk({}, choices=[], usage=dump(whole.usage), citewell=dump(whole.citewell))
    yield "data: [DONE]\n\n"


def _moved(annotation: Annotation, by: int) -> Annotation:
    link = annotation.url_citation
    return Annotation(replace(link, start_index=link.start_index + by, end_index=link.end_index + by))


def _frame(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"


# `/v1/models` and `/v1/chat/completions`. A model is Citewell, in all of the caller's collections or in one.

router = APIRouter(prefix="/v1")

_NAME = "citewell"


@dataclass(frozen=True)
class Model:
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = _NAME


@dataclass(frozen=True)
class ModelList:
    data: list[Model]
    object: Literal["list"] = "list"


@router.get("/models")
def list_models(access: AccessDep, caller: Caller) -> ModelList:
    """`citewell`, and `citewell:NAME` for each shared collection of the caller's, and for their personal one."""
    own = (
        each.name for each in access.collections.visible(caller) if fold(each.owner or caller.name) == fold(caller.name)
    )
    return ModelList([Model(_NAME), *(Model(f"{_NAME}:{name}") for name in own)])


@router.get("/models/{model}")
def get_model(model: str, access: AccessDep, caller: Caller) -> Model:
    """One of those that GET /v1/models lists."""
    if fold(model) == _NAME:
        return Model(_NAME)
    for known in list_models(access, caller).data:
        if fold(known.id) == fold(model):
            return known
    raise NotFound(f"There is no model {model[:80]!r}.", f"Use `{_NAME}`, or one of GET /v1/models.", "model_not_found")


@router.post("/chat/completions", response_model=Completion, responses={200: {"content": {"text/event-stream": {}}}})
async def complete(
    body: CompletionRequest,
    request: Request,
    access: AccessDep,
    questions: QuestionsDep,
    search: SearchDep,
    caller: Caller,
) -> Completion | StreamingResponse:
    """Answers the last message as POST /v1/answers does. Earlier ones only tell what a follow-up means."""
    run_id, created = await run_in_threadpool(_start, access, questions, caller, body), int(time.time())

    async def completion() -> Completion:
        answer = await answer_of(questions, caller, run_id)
        choices = [Choice(reply_of(answer, run_id, public_url(request), body.question()))]
        read, written = await run_in_threadpool(search.traces.tokens, caller, answer.trace_id)
        usage = CompletionUsage(read, written, read + written)
        return Completion(id=run_id, created=created, model=body.model, choices=choices, usage=usage, citewell=answer)

    if not body.stream:
        return await completion()
    head = {"id": run_id, "created": created, "model": body.model}
    with_usage = bool(body.stream_options and body.stream_options.include_usage)
    return event_stream(chunks(head, events(questions, caller, run_id, 0), completion, with_usage=with_usage))


def _start(access: AccessDep, questions: QuestionsDep, caller: Principal, body: CompletionRequest) -> str:
    wanted = NewRun(question=body.question(), **dict(body.citewell))
    if collection := get_model(body.model, access, caller).id.partition(":")[2]:
        if wanted.collection:
            raise InvalidInput("Both the model and `collection` choose collections.", f"Use the model `{_NAME}`.")
        wanted.collection = collection
    if not wanted.conversation_id and (earlier := body.earlier_questions()):
        # A question that will be refused must leave no conversation behind.
        questions.runs.require_room(caller, wanted.kind, questions.starter.input_of(caller, wanted.request()))
        wanted.conversation_id = questions.transcripts.conversation_of(caller, earlier, body.last_reply())
    return questions.starter.start(caller, wanted.request())
