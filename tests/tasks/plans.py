"""Scripted plans."""

import json


def step(id, tool, after=(), on_failure="stop", granularity="", **inputs):
    effect = "write" if tool in ("send_report", "book", "cancel") else "read"
    fields = {"needs": list(after), "on_failure": on_failure, "granularity": granularity, "effect": effect}
    return {"id": id, "title": f"Step {id}", "tool": tool, "inputs": inputs, **fields}


def plan(*steps, resources=(), **parameters):
    return json.dumps({"goal": "The goal", "parameters": parameters, "steps": steps, "resources": list(resources)})


def states(shown):
    return {each.id: each.status for each in shown.steps}
