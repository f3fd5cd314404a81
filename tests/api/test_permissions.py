from tests.support import citewell, problem

SECRET = "The vault code is tangerine."
QUESTION = "What is the vault code?"


def test_an_upload_is_private_until_shared_and_unsharing_holds_at_once(company):
    ana, bo = company.new_user("ana"), company.new_user("bo")
    url = "/v1/documents/" + ana.add("vault.md", SECRET)["document_id"]
    assert ana.get(url).json()["collection"] == "personal:ana"
    assert [caller.found(QUESTION) for caller in (ana, company, bo)] == [SECRET, "", ""]
    assert company.found(QUESTION, collection="personal:ana") == SECRET
    assert ana.patch(url, json={"readers": ["User: BO"]}).json()["readers"] == ["user:BO"]
    assert bo.found(QUESTION) == SECRET
    problem(bo.patch(url, json={"readers": ["everyone"]}), 403, "forbidden")
    problem(bo.delete(url), 403, "forbidden")
    problem(bo.delete(f"{url}/versions/1"), 403, "forbidden")
    problem(bo.send_file("vault.md", "Mine now.", collection="personal:ana"), 403, "forbidden")
    ana.patch(url, json={"readers": []})
    assert bo.found(QUESTION) == ""


def test_only_writers_add_to_a_collection_and_only_admins_set_authority(company):
    ana = company.new_user("ana", groups=["legal"])
    problem(ana.send_file("a.md", SECRET, collection="shared"), 403, "forbidden")
    problem(ana.put("/v1/collections/shared", json={"writers": ["user:ana"]}), 403, "forbidden")
    company.put("/v1/collections/shared", json={"writers": ["group:legal"]})
    problem(ana.send_file("a.md", SECRET, collection="shared", authority=5), 403, "forbidden")
    ana.add("a.md", SECRET, collection="Shared")
    assert [collection["name"] for collection in ana.get("/v1/collections").json()["collections"]] == ["shared"]


def test_only_the_admin_key_crosses_tenants(server, company):
    ana = company.new_user("ana")
    problem(ana.post("/v1/users", json={"name": "bo"}), 403, "forbidden")
    problem(ana.patch("/v1/users/ana", json={"role": "admin"}), 403, "forbidden")
    problem(company.post("/v1/users", json={"name": "bo", "tenant": "default"}), 403, "forbidden")
    problem(company.post("/v1/users", json={"name": "ANA"}), 409, "user_exists")
    problem(company.post("/v1/reindex"), 403, "forbidden")
    for caller in (company, company.new_user("admin", role="admin")):
        for header in ({"Citewell-Tenant": "default"}, {"Citewell-User": "ana"}):
            problem(caller.get("/v1/documents", headers=header), 403, "forbidden")
    tenant = company.patch("/v1/users/ana", json={}).json()["tenant"]
    assert server.admin.patch("/v1/users/ana", json={"disabled": True}, headers={"Citewell-Tenant": tenant}).is_success
    problem(ana.get("/v1/documents"), 401, "user_disabled")


def test_a_writer_cannot_open_a_document_that_they_may_not_read_by_uploading_under_its_key(company):
    ana = company.new_user("ana")
    assert company.put("/v1/collections/team", json={"writers": ["user:ana"]}).status_code == 200
    upload = company.add("notes.md", "The bonus pool is 90 euros.", collection="team", readers=["group:hr"])
    problem(ana.send_file("notes.md", "Lunch is at noon.", collection="team", readers=["everyone"]), 403, "forbidden")
    assert ana.add("notes.md", "Lunch is at one.", collection="team", readers=["group:HR"])["version"] == 2
    problem(ana.get(f"/v1/documents/{upload['document_id']}/versions/1/file"), 404, "not_found")


def test_a_blank_name_to_act_as_is_refused_rather_than_taken_for_the_admin(server):
    for header in ("Citewell-User", "Citewell-Tenant"):
        problem(server.admin.get("/v1/documents", headers={header: ""}), 422, "bad_name")
    assert "blank" in citewell(server.home, "list", "--as", "").stderr


def test_an_origin_is_held_to_the_length_of_a_name(company):
    problem(company.send_file("notes.md", "Lunch is at noon.", origin="x" * 201), 422, "bad_name")
