import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from jsonschema import Draft202012Validator

from citewell.api.application import _ROUTES
from tests.support import pdf

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_every_route_is_described_and_every_body_has_a_valid_example(server):
    document = server.admin.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for operation in methods.values():
            assert operation.get("description"), path
            for content in operation.get("requestBody", {"content": {}})["content"].values():
                schema = content["schema"] | {"components": document["components"]}
                Draft202012Validator(schema).validate(content["example"])


def test_generated_requests_meet_no_server_error_and_get_what_the_document_says(server, company, tmp_path):
    """As a tenant's admin, whom no route lets name a host or a file for the server to open."""
    document_id = company.add("refunds.pdf", pdf("Refunds take 30 days."))["document_id"]
    run = company.ended(company.post("/v1/runs", json={"question": "How long do refunds take?"}).json()["id"])
    known = {"document_id": document_id, "run_id": run["id"], "conversation_id": run["conversation_id"]}
    # Or it would learn the admin's own name from a reply, or its key's id, and replace or revoke that key.
    known["name"] = company.new_user("ana").get("/v1/session").json()["name"]
    known["key_id"] = company.get("/v1/keys", params={"user": "ana"}).json()["keys"][0]["id"]
    lines = (f'"path.{name}" = "{value}"' for name, value in known.items())
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--checks", CHECKS]
    command += ["--header", f"Authorization: Bearer {company.key}", "--phases", "examples,fuzzing", "--seed", "1"]
    command += ["--max-examples", "4", "--suppress-health-check", "all", "--no-shrink"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert company.get(f"/v1/documents/{document_id}").status_code == 404, "it never reached the document"


def test_no_two_modules_answer_one_address():
    routes = [(name, route) for name in _ROUTES for route in import_module(name, "citewell.api.routes").router.routes]
    for name, route in routes:
        path = re.sub(r"\{.*?\}", "1", route.path)
        rivals = {other for other, its in routes if its.methods & route.methods and its.path_regex.match(path)}
        assert rivals == {name}, route.path
