"""What the OpenAPI document says beyond what FastAPI reads from the routes."""

from fastapi import FastAPI

from citewell.api.problems import MEDIA_TYPE
from citewell.core.runs import Json

DESCRIPTION = (
    "Cited answers from a company's documents and tables. Clients must tolerate new fields, kinds, statuses and "
    "events. An error is a problem document with a stable `code` and a `hint`, and what the caller may not read is "
    "404. A list gives `next_cursor`, to send back as `cursor`."
)
_QUESTION = "How long is the refund window?"
_TOTALS = "SELECT region, sum(amount) AS total FROM sales GROUP BY region"
_PLAYBOOK = {"files": {"SKILL.md": "---\nname: refunds\ndescription: Checks a refund.\n---\nSearch first."}}
_CONNECTOR = {"kind": "folder", "url": "/srv/handbook", "readers": ["everyone"]}
_EXAMPLES: dict[str, Json] = {
    "POST /v1/session": {"key": "cw_…"},
    "POST /v1/users": {"name": "ana", "groups": ["support"]},
    "PATCH /v1/users/{name}": {"groups": ["support", "hr"]},
    "POST /v1/keys": {"name": "HR portal", "scopes": ["upload"], "expires_at": "2099-01-01T00:00:00Z"},
    "PUT /v1/users/{name}/limits": {"concurrent_runs": 4, "daily_dollars": 2.5},
    "PUT /v1/limits": {"storage_mb": 50_000},
    "PUT /v1/collections/{name}": {"writers": ["group:hr"]},
    "POST /v1/documents": {"file": "Refunds take 30 days.", "readers": ["everyone"], "effective_from": "2026-03-01"},
    "POST /v1/documents/batch": {"files": ["Refunds take 30 days."], "collection": "policies"},
    "POST /v1/documents/preview": {"keys": ["policies/refunds.pdf"], "default_readers": ["everyone"]},
    "PATCH /v1/collections/{name}": {"name": "people"},
    "POST /v1/documents/bulk": {"filter": {"reader": "group:sales"}, "edit": {"remove_readers": ["group:sales"]}},
    "POST /v1/documents/bulk/preview": {"filter": {"folder": "policies/2024"}},
    "POST /v1/documents/{document_id}/merge": {"into": "doc_…", "effective_from": "2027-01-01"},
    "PATCH /v1/documents/{document_id}": {"readers": ["group:support", "user:ana"]},
    "PATCH /v1/documents/{document_id}/versions/{number}": {"effective_from": "2026-03-01"},
    "POST /v1/search": {"query": "refund window", "top_k": 5},
    "POST /v1/answers": {"question": _QUESTION, "as_of": "2026-03-01"},
    "POST /v1/runs": {"kind": "answer", "question": _QUESTION},
    "PUT /v1/runs/{run_id}/feedback": {"helpful": False, "reason": "wrong", "comment": "It is 30 days now."},
    "POST /v1/cases": {"run_id": "run_…"},
    "PATCH /v1/cases/{case_id}": {"answers": ["30 days"]},
    "PUT /v1/review/{list}/{item_id}": {"state": "resolved"},
    "PATCH /v1/checklist": {"dismissed": True},
    "PUT /v1/users/{name}/sign-on": {"subject": "248289761001"},
    "PUT /v1/chat-model": {"url": "https://llm.example.com/v1", "model": "llama3.1"},
    "POST /v1/chat-model/test": {"url": "https://llm.example.com/v1", "model": "llama3.1"},
    "PATCH /v1/conversations/{conversation_id}": {"title": "Refunds"},
    "PUT /v1/glossary": {"text": "PTO = paid time off"},
    "PUT /v1/instructions": {"text": "Answer in British English. For questions about pay, point to People Operations."},
    "PUT /v1/profile": {"fields": {"name": "Ana Silva", "country": "Portugal", "start date": "2021-06-07"}},
    "PUT /v1/users/{name}/profile": {"fields": {"country": "Portugal"}},
    "POST /v1/sql": {"sql": _TOTALS},
    "POST /v1/databases": {"name": "shop", "url": "postgresql://reader@db.example.com/shop", "readers": ["everyone"]},
    "PATCH /v1/databases/{name}": {"hidden_columns": {"customer": ["email"]}},
    "POST /v1/approvals/{approval_id}": {"approve": True},
    "POST /v1/operations/{operation_id}": {"outcome": "done"},
    "POST /v1/reports/{report_id}/send": {"destination": "finance", "format": "pdf"},
    "POST /v1/reports/{report_id}/remake": {"destination": "finance"},
    "PUT /v1/templates/{name}": {"title": "Sales", "sections": [{"heading": "By region", "sql": _TOTALS}]},
    "POST /v1/templates/preview": {"template": "policy-brief", "parameters": {"topic": "Refunds"}},
    "POST /v1/schedules": {"template": "policy-brief", "destination": "finance", "cron": "0 8 * * MON"},
    "PATCH /v1/schedules/{schedule_id}": {"paused": True},
    "PUT /v1/destinations/{name}": {"address": "finance@example.com", "audience": "group:finance"},
    "POST /v1/runs/{run_id}/orders": {"action": "change", "text": "Weekly, not daily."},
    "POST /v1/playbooks": _PLAYBOOK,
    "POST /v1/playbooks/preview": _PLAYBOOK,
    "PATCH /v1/playbooks/{name}": {"readers": ["group:support"]},
    "POST /v1/lessons": {"run_id": "run_…", "kind": "definition", "text": "Net sales leave out refunds."},
    "POST /v1/lessons/{lesson_id}": {"verdict": "approve"},
    "POST /v1/lessons/{lesson_id}/correction": {"text": "Net sales leave out refunds and tax."},
    "PUT /v1/preferences/{name}": {"value": "brief"},
    "PUT /v1/connections/{name}": {"kind": "mcp", "url": "https://crm.example.com/mcp", "readers": ["group:sales"]},
    "PUT /v1/connections/{name}/tools/{tool}": {"digest": "9f86d0…", "reads_only": True},
    "PUT /v1/connectors/{name}": _CONNECTOR,
    "PATCH /v1/connectors/{name}": {"paused": True},
    "POST /v1/connectors/{name}/test": _CONNECTOR,
    "POST /v1/connectors/{name}/sync": {"permissions_only": True},
    "POST /v1/sync": {"url": "/srv/handbook", "collection": "handbook"},
    "POST /v1/handoffs": {"run_id": "run_…", "to": "group:support", "next_steps": ["Call the customer."]},
    "POST /v1/handoffs/{handoff_id}": {"accept": False, "reason": "Finance decides on refunds."},
    "POST /v1/chat/completions": {"model": "citewell", "messages": [{"role": "user", "content": _QUESTION}]},
}


def describe(app: FastAPI) -> None:
    generated = app.openapi

    def openapi() -> Json:
        document = generated()
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                _complete(operation, _EXAMPLES.get(f"{method.upper()} {path}"))
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(operation: Json, example: Json | None) -> None:
    problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    operation["responses"] |= {
        "4XX": {"description": "The request is refused.", "content": problem},
        "5XX": {"description": "The server is not ready, took too long, or failed.", "content": problem},
    }
    if {} in operation.get("security", ()):
        operation["security"] = [{}]
    for content in operation["requestBody"]["content"].values() if example else ():
        content["example"] = example
