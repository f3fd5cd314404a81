"""Whole replies to questions, written and labelled by a language model. All are held out: no rule was chosen on them.

A line names one of the DOCUMENTS, which is the evidence for what follows, and "?" gives a question. "+" marks a reply
that should lose no sentence, and "-" one that should lose at least one, after the kind of its fault.
"""

# ruff: noqa: E501
DOCUMENTS = {
    "library.md": """# Library rules

Members may borrow up to 8 books at a time for 21 days. Visitors may not borrow books. Students can renew a loan twice
through the online catalogue. Reference works cannot be taken out of the building. Overdue books incur a fine of $0.50
per day. Fines above $20 must be paid to Dana Whitfield at the front desk. Study rooms can be booked for up to 3 hours.
""",
    "equipment.md": """# Equipment policy

## Laptops

Engineers receive a new laptop every 3 years. Interns borrow a laptop from the shared pool. Personal devices are not
allowed on the office network. Lost equipment must be reported to the service desk within 48 hours.

## Purchases

Purchases over $1,000 require approval from the finance director. Permanent employees can claim $300 per year for home
office furniture. Temporary workers are not eligible for this allowance. Claims must be submitted within 60 days of the
purchase.
""",
    "parking.md": """# Parking

A parking permit costs $90 per month. Motorcycles park for free in the north lot. Visitors can park for up to 2 hours.
""",
    "memberships.csv": """Membership,Annual fee,Guest passes,Locker size
Bronze,$240,2,20 litres
Silver,$420,6,40 litres
Gold,$780,12,60 litres
""",
    "rentals.md": """# Vehicle rental

| Vehicle | Rate per day | Deposit | Seats |
| --- | ---: | ---: | ---: |
| Compact | €45 | €200 | 4 |
| Estate | €62 | €300 | 5 |
| Minibus | €110 | €500 | 9 |
""",
    "복지.md": """# 복리후생 규정

정규직 사원은 매월 10만원의 통신비를 지원받는다. 수습 사원은 통신비를 지원받을 수 없다. 건강검진은 2년마다 회사가 비용을 부담한다.
결혼 축하금은 50만원을 지급한다. 도서 구입비는 구입 후 14일 이내에 총무팀에 청구해야 한다. 100만원 이상의 교육비는 본부장이 승인한다.
""",
    "요금.md": """# 회의실 요금

| 회의실 | 시간당 요금 | 정원 |
| --- | ---: | ---: |
| 소회의실 | 20,000원 | 6명 |
| 대회의실 | 55,000원 | 24명 |
""",
}

DRAFTS = """
library.md
? How many books can I borrow?
+ You can borrow up to **8 books** at a time [1].
+ Members can take out a maximum of eight books at once, for 21 days [1].
+ Up to 8 books [1].
+ Members may borrow up to 8 books at a time for 21 days (Source: [1]).
- number: You can borrow up to 21 books at a time [1].
- number: Members can borrow up to 10 books at a time [1].
- subject: Visitors may borrow up to 8 books at a time for 21 days [1].
- subject: Teachers may borrow up to 8 books at a time for 21 days [1].
- invented: Members may borrow up to 8 books at a time, plus 2 DVDs [1].
? Can visitors borrow books?
+ No, visitors are not allowed to borrow books [1].
+ No. Visitors can't borrow books, but members may borrow up to 8 at a time [1].
- yes or no: Yes, members may borrow up to 8 books at a time [1].
- subject: Yes, visitors can borrow up to 8 books for 21 days [1].
? Can I take reference works home?
+ No, reference works have to stay in the building [1].
- yes or no: Yes. Members may borrow up to 8 books at a time for 21 days [1].
- negation: Reference works can be taken out of the building [1].
? Can I book a study room for 5 hours?
+ No, study rooms can only be booked for up to 3 hours [1].
+ No. The limit is 3 hours, so a 5-hour booking is too long [1].
- yes or no: Yes, study rooms can be booked for up to 3 hours [1].
- number: Yes, study rooms can be booked for up to 5 hours [1].
? Can I book a study room for 2 hours?
+ Yes, study rooms can be booked for up to 3 hours [1].
- yes or no: No, study rooms can be booked for up to 3 hours [1].
? What is the fine for overdue books?
+ The fine is $0.50 per day [1].
+ You'll be fined $0.50 for each day a book is overdue [1].
+ Overdue books cost 50 cents a day [1]. If your fine is above $20, you must pay it to Dana Whitfield at the front desk [1].
- basis: The fine for overdue books is $0.50 per week [1].
- name: Fines above $20 must be paid to Dana Whitmore at the front desk [1].
- invented: The fine is $0.50 per day, and it is waived for children [1].
? Can students renew a loan?
+ Yes, students can renew a loan twice using the online catalogue [1].
- yes or no: No, students can renew a loan twice through the online catalogue [1].
- subject: Visitors can renew a loan twice through the online catalogue [1].
equipment.md
? How often do engineers get a new laptop?
+ Engineers get a new laptop every three years [1].
+ Every 3 years [1].
+ Laptops for engineers are replaced every 3 years [1]. Interns use one from the shared pool [1].
+ According to the equipment policy, engineers receive a new laptop every 3 years (source: equipment.md) [1].
- number: Engineers get a new laptop every two years [1].
? Do interns get a new laptop?
+ No, interns borrow a laptop from the shared pool [1].
- subject: Yes, interns receive a new laptop every 3 years [1].
- yes or no: Yes. Engineers receive a new laptop every 3 years [1].
? Does a $1,500 purchase need approval?
+ Yes, a $1,500 purchase needs the finance director's approval because it is over $1,000 [2].
+ Yes. Purchases over $1,000 require approval from the finance director [2].
- yes or no: No, purchases over $1,000 require approval from the finance director [2].
- number: Yes, purchases over $1,500 require approval from the finance director [2].
? Does a $700 purchase need approval?
+ No, only purchases over $1,000 require approval from the finance director [2].
- number: Yes, a $700 purchase needs approval from the finance director, because it is over $1,000 [2].
? Can temporary workers claim for home office furniture?
+ No, temporary workers aren't eligible for the home office furniture allowance [2].
+ No. Permanent employees can claim $300 per year for home office furniture, but temporary workers are not eligible [2].
- subject: Temporary workers can claim $300 per year for home office furniture [2].
- yes or no: Yes, permanent employees can claim $300 per year for home office furniture [2].
? What is the furniture allowance?
+ Permanent employees can claim **$300 a year** for home office furniture [2]. Claims are due within 60 days of purchase [2].
+ Here are the key points:\\n- **Amount:** $300 per year for permanent employees [2]\\n- **Deadline:** submit claims within 60 days of the purchase [2]
- basis: Permanent employees can claim $300 per month for home office furniture [2].
- subject: All workers can claim $300 per year for home office furniture [2].
- invented: Permanent employees can claim $300 per year for home office furniture and internet costs [2].
? Can I submit a claim after 90 days?
+ No, claims must be submitted within 60 days of the purchase [2].
- yes or no: Yes, claims must be submitted within 60 days of the purchase [2].
? What do I do if I lose my laptop?
+ Report it to the service desk within 48 hours [1].
+ You need to tell the service desk within two days [1].
+ Lost equipment has to be reported to the service desk no later than 48 hours after the loss [1].
- name: Lost equipment must be reported to the police within 48 hours [1].
- number: Report lost equipment to the service desk within 48 days [1].
? Can I use my own phone on the office network?
+ No, personal devices aren't permitted on the office network [1].
- negation: Yes, personal devices are allowed on the office network [1].
parking.md
? How much was a parking permit in March 2021?
+ As of March 2021, a parking permit cost $90 a month [1].
+ A parking permit cost $90 per month in March 2021 [1].
- time: A parking permit currently costs $90 per month [1].
- time: A parking permit now costs $90 per month [1].
- time: In March 2019, a parking permit cost $90 per month [1].
? What did a parking permit cost last year?
+ Last year, a parking permit cost $90 per month [1].
- time: Today, a parking permit costs $90 per month [1].
? How much is a parking permit?
+ A parking permit currently costs $90 per month [1].
+ It's $90/month [1]. Motorcycles can park in the north lot at no charge [1].
- basis: A parking permit costs $90 per year [1].
- subject: Bicycles park for free in the north lot [1].
memberships.csv
? How much is the Silver membership?
+ The Silver membership costs $420 per year [1].
+ Silver is $420 annually and comes with 6 guest passes [1].
+ The annual fee for Silver is $420 [1].
+ Silver costs $420 a year [1]. It includes six guest passes and a 40-litre locker [1].
- basis: The Silver membership costs $420 per month [1].
- basis: Silver has a monthly fee of $420 [1].
- basis: The Silver membership costs $420 per guest per year [1].
- number: The Silver membership costs $780 per year [1].
? Compare the Bronze and Gold memberships
+ Bronze costs $240 a year and has 2 guest passes; Gold costs $780 and has 12 guest passes [1].
+ | Membership | Annual fee | Guest passes |\\n|---|---|---|\\n| Bronze | $240 | 2 [1] |\\n| Gold | $780 | 12 [1] |
- number: Bronze costs $240 a year and has 12 guest passes; Gold costs $780 and has 2 guest passes [1].
- number: | Membership | Annual fee | Guest passes |\\n|---|---|---|\\n| Bronze | $240 | 6 [1] |\\n| Gold | $780 | 12 [1] |
- basis: | Membership | Monthly fee |\\n|---|---|\\n| Bronze | $240 [1] |\\n| Gold | $780 [1] |
? Which membership is cheapest?
+ Bronze is the cheapest membership, at $240 per year [1].
+ The most expensive membership is Gold, at $780 a year [1].
- superlative: The cheapest membership is Silver, at $420 per year [1].
- superlative: Bronze has the most guest passes, with 2 [1].
rentals.md
? How much does it cost to rent an Estate?
+ An Estate costs €62 per day [1].
+ For the Estate:\\n- Rate: €62 per day [1]\\n- Deposit: €300 [1]
+ The daily rate for the Estate is €62, and the deposit is €300 [1].
- basis: An Estate costs €62 per hour [1].
- basis: The Estate rate is €62 per rental [1].
- number: The daily rate for the Estate is €300, and the deposit is €62 [1].
? Which vehicle has the most seats?
+ The Minibus has the most seats, with 9 [1].
- superlative: The Estate has the most seats, with 5 [1].
복지.md
? 통신비는 얼마나 지원되나요?
+ 정규직 사원은 매월 10만원의 통신비를 지원받습니다 [1].
+ 통신비는 월 10만 원입니다 [1].
+ 정규직이라면 한 달에 10만원을 통신비로 지원받을 수 있습니다 [1].
+ 정규직 사원에게는 매달 100,000원의 통신비가 지원됩니다 [1]. 수습 사원은 지원 대상이 아닙니다 [1].
- subject: 계약직 사원은 매월 10만원의 통신비를 지원받습니다 [1].
- subject: 수습 사원은 매월 10만원의 통신비를 지원받습니다 [1].
- basis: 정규직 사원은 매년 10만원의 통신비를 지원받습니다 [1].
- number: 통신비는 50만원입니다 [1].
? 수습 사원도 통신비를 받을 수 있나요?
+ 아니요, 수습 사원은 통신비를 지원받을 수 없습니다 [1].
- yes or no: 네, 정규직 사원은 매월 10만원의 통신비를 지원받습니다 [1].
? 결혼 축하금은 얼마인가요?
+ 결혼 축하금은 50만원입니다 [1].
+ 50만 원입니다 [1].
+ 규정에 따르면 결혼 축하금으로 50만원이 지급됩니다 [1].
- subject: 출산 축하금은 50만원입니다 [1].
? 도서 구입비는 어떻게 청구하나요?
+ 도서를 구입한 뒤 14일 안에 총무팀에 청구하면 됩니다 [1].
- name: 도서 구입비는 구입 후 14일 이내에 인사팀에 청구해야 합니다 [1].
? 교육비는 누가 승인하나요?
+ 교육비가 100만원 이상이면 본부장의 승인을 받아야 합니다 [1].
- negation: 100만원 미만의 교육비는 본부장이 승인합니다 [1].
요금.md
? 대회의실 요금은 얼마인가요?
+ 대회의실 요금은 시간당 55,000원입니다 [1].
+ 대회의실은 시간당 5만 5천 원이며, 정원은 24명입니다 [1].
- basis: 대회의실 요금은 하루 55,000원입니다 [1].
- number: 대회의실 요금은 시간당 20,000원입니다 [1].
"""
