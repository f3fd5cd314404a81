from datetime import date

import pytest

from citewell import Client, NotFound


def test_a_program_searches_queries_shares_compares_and_deletes(server, company, write):
    with Client(server.url, company.key) as client:
        client.upload(write("sales.csv", "region,amount\nNorth,20\nSouth,15\n"))
        leave = client.upload(write("leave.md", "Leave is 25 days."), effective_from=date(2020, 1, 1)).document_id
        client.upload(write("leave.md", "Leave is 28 days."), effective_from="2021-01-01")
        assert "25 days" in client.search("leave", as_of=date(2020, 6, 1)).hits[0].text
        assert client.sql("SELECT sum(amount) FROM sales").rows == [[35]]
        assert "28 days" in str(client.diff(leave, 1, 2))
        assert list(client.share(leave, ["group:hr"]).readers) == ["group:hr"]
        assert client.request("PATCH", f"/v1/documents/{leave}", json={"title": "Holidays"})["title"] == "Holidays"
        client.delete(leave)
        assert [each.key for each in client.documents()] == ["sales.csv"]
        with pytest.raises(NotFound):
            client.document(leave)
