"""Writes handbook/employee-handbook.pdf. One release of PyMuPDF always gives the same bytes."""

import io
from pathlib import Path

import pymupdf

PAPER = pymupdf.paper_rect("a4")
BODY = pymupdf.Rect(68, 84, PAPER.width - 68, 730)
FOOTNOTE = pymupdf.Rect(BODY.x0, 738, BODY.x1, 780)
GREY = (0.42, 0.45, 0.48)

CSS = """
body { font-family: sans-serif; font-size: 10.5pt; line-height: 1.45; color: #1f262c; margin: 0; }
h1 { font-size: 28pt; color: #17505e; margin: 24pt 0 6pt; }
h2 { font-size: 16pt; color: #17505e; margin: 20pt 0 6pt; }
h3 { font-size: 12pt; margin: 13pt 0 3pt; }
p { margin: 0 0 7pt; }
ul, ol { margin: 0 0 7pt; }
li { margin-bottom: 2pt; }
table { border-collapse: collapse; width: 100%; margin-bottom: 10pt; }
th, td { border: 0.5pt solid #9fb0b5; padding: 4pt 8pt; font-size: 10pt; text-align: left; }
th { background-color: #e3eef0; }
.number { text-align: right; }
.caption { font-size: 10pt; font-weight: bold; margin: 10pt 0 5pt; }
.footnote { font-size: 8.5pt; }
"""

ALLOWANCES = [
    ("Dublin", "Ireland", 180, 55, 15),
    ("London", "United Kingdom", 220, 65, 25),
    ("Berlin", "Germany", 150, 50, 15),
    ("Seoul", "South Korea", 140, 45, 10),
    ("Singapore", "Singapore", 200, 60, 20),
    ("New York", "United States", 290, 80, 30),
]
ALLOWANCE_ROWS = "".join(
    f"<tr><td>{city}</td><td>{country}</td>" + "".join(f'<td class="number">{euros}</td>' for euros in rates) + "</tr>"
    for city, country, *rates in ALLOWANCES
)

WORKING_HERE = """
<h1>Employee Handbook</h1>
<p>Larkfield Instruments makes sensors that watch the temperature and air of laboratories, archives and cold
stores. This handbook sets out how we work in both of our offices, Dublin and Seoul. Where local law gives you
more than this handbook does, the law applies.</p>
<h2>1. Working here</h2>
<h3>1.1 Working hours</h3>
<p>A full-time working week is 40 hours, from Monday to Friday. Everyone is expected to be available during core
hours, which run from 10:00 to 16:00 local time. Each office may set its own start and finish times.</p>
<h3>1.2 Remote work</h3>
<p>Employees may work from home up to 2 days a week, on days agreed with their manager.</p>
<p>However, warehouse and calibration staff may not work from home, because their work needs equipment that
stays on site.</p>
<h3>1.3 Probation and notice</h3>
<p>The probation period for new employees is 3 months. During probation, either side may end the employment with
one week's notice. After probation, the notice period is 2 months.</p>
<h3>1.4 Your first week</h3>
<p>Every new employee completes these steps in the first week:</p>
<ul>
<li>Collect a laptop and an access badge.</li>
<li>Turn on two-step sign-in for the company account.</li>
<li>Enter bank details and an emergency contact in the HR portal.</li>
<li>Take the safety course, which lasts about 90 minutes.</li>
</ul>
<h3>1.5 Pay</h3>
<p>Salaries are paid on the 25th of each month. If that day is a weekend or a public holiday, they are paid on the
working day before it. Salaries are reviewed once a year, in April.</p>
"""

TIME_OFF = """
<h2>2. Time off</h2>
<h3>2.1 Annual leave</h3>
<p>Full-time employees get 25 days of paid annual leave a year.<sup>1</sup> Leave for part-time staff is in
proportion to their contracted hours. The leave year runs from 1 January to 31 December.</p>
<h3>2.2 Booking leave</h3>
<p>Request leave in the HR portal at least 2 weeks before it starts. For a break of one or two days, notice of
3 working days is enough. Your manager answers each request within 2 working days.</p>
<h3>2.3 Carrying leave over</h3>
<p>Up to 5 unused days may be carried over into the next year. They expire if they are not taken by 31 March.</p>
<p>This limit does not apply to employees who were on parental leave or long-term sick leave during the year.
They carry over all their unused days, and have until 31 December to take them.</p>
<h3>2.4 Sick leave</h3>
<p>Employees receive full pay for up to 10 days of sick leave a year. Tell your manager by 10:00 on the first day
that you are ill. A doctor's note is required for an absence of more than 3 working days in a row.</p>
<h3>2.5 Parental leave</h3>
<p>Each parent may take 16 weeks of parental leave on full pay after a birth or an adoption. It can be split into
two periods, and must be taken within the first 2 years.</p>
<h3>2.6 Other paid leave</h3>
<ul>
<li>Bereavement: 5 days after the death of a close relative.</li>
<li>Marriage: 3 days for your own wedding.</li>
<li>Moving house: 1 day a year.</li>
<li>Volunteering: 2 days a year with a registered charity.</li>
</ul>
"""
TIME_OFF_NOTE = """
<p class="footnote"><sup>1</sup> Public holidays at your place of work are not counted as annual leave.</p>
"""

TRAVEL = f"""
<h2>3. Travel and expenses</h2>
<h3>3.1 Booking a trip</h3>
<p>Get your manager's approval before you book. All flights must be booked in economy class. However, premium
economy is allowed when a single flight lasts longer than 8 hours.</p>
<h3>3.2 Travel allowances</h3>
<p>The company pays for a hotel up to the limit in Table 1. Meals and local transport are paid as daily allowances,
with no receipts needed. For a city that is not listed, use the rates for Berlin.</p>
<p class="caption">Table 1. Travel allowances by city (in euros per day)</p>
<table>
<tr><th>City</th><th>Country</th><th class="number">Hotel limit</th><th class="number">Meals</th>
<th class="number">Local transport</th></tr>
{ALLOWANCE_ROWS}
</table>
<h3>3.3 Claiming expenses</h3>
<p>Submit an expense claim within 45 days of the end of the trip. Approved claims are paid with the next salary.
Business journeys in your own car are repaid at 0.42 euros per kilometre.</p>
<h2>4. Equipment and learning</h2>
<h3>4.1 Laptops</h3>
<p>Laptops are replaced every 4 years. Report a lost or stolen laptop to the IT desk, on extension 4400, within
24 hours.</p>
<h3>4.2 Learning budget</h3>
<p>Each employee has a learning budget of 1,200 euros a year for courses, books and conferences. The budget cannot
be used during probation.</p>
"""

PAGES = [(WORKING_HERE, ""), (TIME_OFF, TIME_OFF_NOTE), (TRAVEL, "")]


def typeset() -> pymupdf.Document:
    buffer = io.BytesIO()
    writer = pymupdf.DocumentWriter(buffer)
    for number, (body, footnote) in enumerate(PAGES, 1):
        device = writer.begin_page(PAPER)
        for html, area in ((body, BODY), (footnote, FOOTNOTE)):
            story = pymupdf.Story(html, user_css=CSS)
            overflows, _ = story.place(area)
            if overflows:
                raise SystemExit(f"The text of page {number} does not fit. Shorten it, or add a page to PAGES.")
            story.draw(device)
        writer.end_page()
    writer.close()
    return pymupdf.open(stream=buffer.getvalue())


def add_margins(page: pymupdf.Page, number: int, *, has_footnote: bool) -> None:
    for y, left, right in (
        (52, "Larkfield Instruments", "Employee Handbook, 2026 edition"),
        (802, "For internal use", f"Page {number} of {len(PAGES)}"),
    ):
        page.insert_text((BODY.x0, y), left, fontsize=8.5, color=GREY)
        page.insert_text((BODY.x1 - pymupdf.get_text_length(right, fontsize=8.5), y), right, fontsize=8.5, color=GREY)
    page.draw_line((BODY.x0, 59), (BODY.x1, 59), color=GREY, width=0.4)
    if has_footnote:
        page.draw_line((BODY.x0, FOOTNOTE.y0 - 3), (BODY.x0 + 140, FOOTNOTE.y0 - 3), color=GREY, width=0.4)


def main() -> None:
    with typeset() as document:
        for number, (_, footnote) in enumerate(PAGES, 1):
            add_margins(document[number - 1], number, has_footnote=bool(footnote))
        document.set_metadata({"title": "Employee Handbook", "author": "Larkfield Instruments"})
        document.subset_fonts()
        target = Path(__file__).parent / "handbook" / "employee-handbook.pdf"
        document.save(target, garbage=4, deflate=True, no_new_id=True)


if __name__ == "__main__":
    main()
