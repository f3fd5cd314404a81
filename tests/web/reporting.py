"""What the tests of reports set up over HTTP."""


def allow(server, boss, name, hook, audience):
    tenant = {"Citewell-Tenant": boss.get("/v1/session").json()["tenant"]}
    server.admin.put(f"/v1/destinations/{name}", json={"address": hook.address, "audience": audience}, headers=tenant)


def report_by(caller, section, **fields):
    asked = {"kind": "report", "template": {"title": "Vault review", "sections": [{"heading": "Facts"} | section]}}
    return caller.ended(caller.post("/v1/runs", json=asked | fields).json()["id"])["result"]["report_id"]
