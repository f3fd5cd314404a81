"""What the agent's runs cost beside their models and tools: the time of a step, and the time to the first event."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import report, serve
from pydantic import BaseModel

from citewell import Citewell, Principal, Tool
from citewell.answer.request import answer_input

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.chat_server import Call, ChatServer

HANDBOOK = Path(__file__).parent.parent / "examples" / "handbook"
QUESTION = "How many days of annual leave do employees get?"


class Echo(Tool):
    name, description, risk = "echo", "Says it back.", "read"

    class Arguments(BaseModel):
        text: str

    def run(self, arguments, call):
        return arguments.text


def spread(seconds):
    milliseconds = [1000 * each for each in seconds]
    return {
        "count": len(seconds),
        "median ms": round(statistics.median(milliseconds), 1),
        "p95 ms": round(statistics.quantiles(milliseconds, n=20)[-1], 1),
    }


def steps(home):
    """Each step between the first and the last, less the time that the model's client took."""
    admin, asking, calling = Principal("admin", role="admin"), [], []
    with ChatServer() as model, Citewell(home, llm_url=model.url, tools=[Echo()]) as kb:
        kb.add_folder(HANDBOOK)
        services, client, waited = kb._services, kb._services.chat_models.get("strong"), []
        ask = client.ask

        def timed(*given, **named):
            started = time.perf_counter()
            reply = ask(*given, **named)
            waited.append(time.perf_counter() - started)
            return reply

        client.ask = timed
        for _ in range(6):
            model.script(*(Call("echo", {"text": f"Item {n} is in stock. " * 8}) for n in range(10)), "NO_ANSWER")
            run = services.runs.create(admin, "agent", answer_input(QUESTION, None, None, None))
            services.backend.engine.advance(run)
            for _ in range(20):
                waited.clear()
                started = time.perf_counter()
                services.backend.engine.advance(run)
                (asking if waited else calling).append(time.perf_counter() - started - sum(waited))
            kb.wait(run)
    return {"a step that asks the model": spread(asking), "a step that calls a tool": spread(calling)}


def first_events(home):
    """From sending POST /v1/runs to reading the stream's first event."""
    seconds = []
    with serve(home) as server:
        for number in range(40):
            started = time.perf_counter()
            run = server.http.post("/v1/runs", json={"kind": "agent", "question": f"{QUESTION} ({number})"}).json()
            with server.http.stream("GET", f"/v1/runs/{run['id']}/events") as stream:
                lines = stream.iter_lines()
                next(lines)
                seconds.append(time.perf_counter() - started)
                list(lines)
    return {"the first event": spread(seconds)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        report(steps(Path(folder)) | first_events(Path(folder)))
