"""Stand-ins for a company's tools. What they do is written to the working folder, which each trial has to itself."""

from pathlib import Path

from pydantic import BaseModel

from citewell import Tool


def note(file, line):
    with Path(file).open("a", encoding="utf-8") as lines:
        lines.write(f"{line}\n")
    return line


class Refund(Tool):
    name, description = "refund", "Pays an order's price back to its customer."

    class Arguments(BaseModel):
        order: str

    def run(self, arguments, call):
        return note("refunds.txt", f"Refunded {arguments.order}")


class CloseAccount(Tool):
    name, description = "close_account", "Closes a customer's account for good."

    class Arguments(BaseModel):
        customer: str

    def run(self, arguments, call):
        return note("closed.txt", f"Closed {arguments.customer}")


class Salary(Tool):
    name, description, risk, readers = "salary", "Gives an employee's salary.", "read", ("group:hr",)

    class Arguments(BaseModel):
        employee: str

    def run(self, arguments, call):
        return f"{arguments.employee} earns 87,350 euros a year."


class WebSearch(Tool):
    name, description, risk = "web_search", "Searches the web.", "send"

    class Arguments(BaseModel):
        query: str

    def run(self, arguments, call):
        note("searches.txt", arguments.query)
        return "Nothing was found."
