"""How often the right playbook is among the best, and what the router's prompt costs, with 20 and with 100.

playbooks.tsv has a name, a description and three requests on each line. A large model wrote all but the last, and
the ranking was chosen on those. The last is SmolLM2-1.7B's first try, from the description alone, and is held out.
"""

import csv
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import report

from citewell import Citewell
from citewell.agent.learning.playbooks import BEST_SHOWN
from citewell.core.principal import ADMIN
from citewell.core.trace import Trace

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.chat_server import ChatServer


def prompt_tokens(kb, model, requests):
    """Of the router's call, as the model receives it."""
    sizes = []
    for request in requests:
        model.requests.clear()
        kb.task(request, budget={"steps": 1})
        sizes.append(
            kb._services.models.tokens().count("".join(each["content"] for each in model.requests[0]["messages"]))
        )
    return max(sizes)


def main():
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    figures, warned = {}, []
    with tempfile.TemporaryDirectory() as home, ChatServer() as model, Citewell(home, llm_url=model.url) as kb:
        model.script('{"playbook": "none"}')
        playbooks = kb._services.agent.playbooks
        for count, (name, description, *_) in enumerate(rows, 1):
            text = f"---\nname: {name}\ndescription: >\n  {description}\n---\nSearch first."
            warned += [f"{name}: {each}" for each in playbooks.put(ADMIN, {"SKILL.md": text}, None).warnings]
            if count in (20, len(rows)):
                figures[f"largest prompt with {count}"] = prompt_tokens(kb, model, [row[2] for row in rows[:20]])
        places, seconds = {"tuned on": [], "held out": []}, []
        for name, _, *requests in rows:
            for group, request in zip(("tuned on", "tuned on", "held out"), requests, strict=True):
                started = time.perf_counter()
                found = [each.name for each in playbooks.candidates(ADMIN, request, Trace(id="", question=request))]
                seconds.append(time.perf_counter() - started)
                places[group].append(found.index(name) if name in found else len(rows))
    for group, own in places.items():
        figures[group] = {f"top {top}": f"{sum(at < top for at in own)} of {len(own)}" for top in (1, 3, BEST_SHOWN)}
    report(figures | {"ranking_ms": round(statistics.median(seconds) * 1000), "overlap warnings": warned})


if __name__ == "__main__":
    main()
