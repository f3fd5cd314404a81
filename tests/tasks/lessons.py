"""A table, two definitions of its net sales, and a scripted model that follows the one it is shown."""

import re

from tests.chat_server import Call

SALES = "Region,Amount,Refund\nNorth,100,10\nSouth,200,30\n"
NET_SALES = "What is the total of net sales?"
WRONG, RIGHT = "Net sales are the sum of amount.", "Net sales are the sum of amount less refund."


def following_the_lesson(request):
    said = str(request)
    if total := re.findall(r'<result id="(\d+)" of="query"[^>]*>\\ntotal\\n(\d+)', said):
        return f"The total is {total[-1][1]} [{total[-1][0]}]."
    return Call("sql", {"query": f"SELECT sum(amount{' - refund' * (RIGHT in said)}) AS total FROM net_sales"})
