"""What the scripted model says in tasks and about lessons."""

import re

from tests.chat_server import Call
from tests.tasks.plans import plan, step

SKILL = "---\nname: {}\ndescription: {}\n{}---\nSearch first."
SALES = "Region,Amount,Refund\nNorth,100,10\nSouth,200,30\n"
NET_SALES = "What is the total of net sales?"
WRONG, RIGHT = "Net sales are the sum of amount.", "Net sales are the sum of amount less refund."
VETOED = plan(step("pay", "payroll"))
MEETING = plan(
    step("book", "book_room", room="{room}", day="Monday") | {"effect": "write", "title": "Book the {room}"},
    step("lunch", "order_lunch", ["book"], "ask", booking="{room}", people=12)
    | {"effect": "write", "title": "Order lunch"},
    room="hall",
)
"""There are too few lunches for it."""


def following_the_lesson(request):
    said = str(request)
    if total := re.findall(r'<result id="(\d+)" of="query"[^>]*>\\ntotal\\n(\d+)', said):
        return f"The total is {total[-1][1]} [{total[-1][0]}]."
    return Call("sql", {"query": f"SELECT sum(amount{' - refund' * (RIGHT in said)}) AS total FROM net_sales"})
