"""Sentences for the checking benchmark, written and labelled by a language model.

Each group names a source, which is a file of examples/handbook or one of the TEXTS here, and words of the passage that
its sentences cite. "+" marks a faithful rewording, and "-" a sentence on the subject that the source does not support,
whole or in one clause. Sentences of each kind go to the two halves in turn.
"""

# ruff: noqa: E501
TEXTS = {
    "harbour.md": """# Port Averly

## History

Port Averly was founded in 1764 by the merchant Edmund Harrow, who bought the marshland from the Duke of Kelmore. The
settlement grew slowly until the Tessel Canal linked it to the coalfields of Brandon in 1821. A fire destroyed most of
the wooden warehouses in 1848, and they were rebuilt in brick under the engineer Clara Voss. By 1900 the town had 46,000
inhabitants, about a third of whom worked in shipbuilding. The last shipyard closed in 1983, after orders moved to Korea.

## Nature

The estuary covers 112 square kilometres and is home to the largest colony of grey seals in the region. Its mudflats are
exposed at low tide, when they feed some 30,000 wading birds. Dredging is forbidden between April and August so that
salmon can migrate undisturbed. Although water quality has improved since the sewage works opened in 1996, shellfish from
the inner harbour are still not safe to eat.
""",
    "results.md": """# Norvane Group annual report 2025

## Results

Net sales increased 7.4% to $3,482 million in 2025, driven primarily by higher volumes in the Coatings segment and
partially offset by unfavourable currency effects. Operating margin declined to 14.2% from 15.1% in 2024, reflecting
higher raw material costs. The Adhesives segment recorded an impairment charge of $86 million related to its plant in
Monterrey. In September 2025, Norvane completed the acquisition of Pellam Resins for $410 million in cash.

## Liquidity

The company has a revolving credit facility of $750 million, which expires in June 2029. No amounts were drawn under the
facility at year end. The board raised the quarterly dividend to $0.46 per share. Management believes that cash from
operations will be sufficient to fund planned investments for at least the next twelve months.

## Cash flows

| (Dollars in millions) | 2025 | 2024 | 2023 |
| --- | ---: | ---: | ---: |
| Net income | 362 | 371 | 298 |
| Depreciation and amortization | 154 | 141 | 137 |
| Net cash provided by operating activities | 1,577 | 1,373 | 1,420 |
| Purchases of property, plant and equipment | (212) | (188) | (175) |
| Dividends paid | (129) | (118) | (109) |
""",
    "security.md": """# Information security standard

## Access

Passwords must be at least 14 characters long and may not be reused across systems. Administrator accounts require a
hardware key. Access rights are reviewed every quarter by the owner of each system, and accounts that have been idle for
90 days are disabled automatically. Contractors receive access only after they have signed the confidentiality agreement.

## Incidents

Anyone who suspects a data breach must notify the Security Office within 2 hours. The Privacy Officer decides whether the
regulator has to be informed. Affected devices should be disconnected from the network but left switched on, since
shutting them down destroys evidence. Staff are never disciplined for reporting an incident in good faith.
""",
    "출장.md": """# 국내 출장 규정

## 신청

출장을 가려는 직원은 출발 3일 전까지 부서장의 승인을 받아야 한다. 긴급한 경우에는 구두로 승인을 받고 복귀 후에 신청서를 제출할 수 있다.
출장 기간이 7일을 초과하면 경영지원팀과 미리 협의하여야 한다.

## 여비

숙박비는 1박당 90,000원을 한도로 실비를 지급한다. 일비는 하루 25,000원이며 영수증을 제출하지 않아도 된다. 교통편은 철도를 원칙으로 하되,
제주 지역은 항공편을 이용할 수 있다. 개인 차량을 이용한 경우 주차 요금은 지급하지 않는다. 출장자는 복귀한 날부터 10일 이내에 정산을 마쳐야 한다.
""",
}

SENTENCES = """
refund-policy-2026.md: full refund
+ You have 30 days from delivery to send a product back and get all your money back.
+ The refund window is 30 days, counted from the date of delivery.
+ Products can be returned for a full refund for up to thirty days after they are delivered.
+ Once software has been opened, it is only refundable if it is defective.
+ Activating the licence key means the software is considered opened.
+ You can't get a refund on opened software, except when it's faulty.
- Customers may return a product within 30 days of delivery, as long as they still have the receipt.
- Gift cards cannot be refunded.
- Customers can also exchange a product for another model.
- Opened software can be refunded as store credit.
refund-policy-2026.md: Send the order number
+ To start a refund, give the support team your order number.
+ Support will provide a return number within two business days.
+ Include all accessories in the package and mark the parcel with the return number.
- Refund requests can be made by phone or through the online portal.
- Send the order number and a photo of the product to the support team.
refund-policy-2026.md: prepaid label
+ Return shipping is covered by Larkfield.
+ You'll receive a prepaid shipping label from support along with your return number.
- Larkfield pays for return shipping and arranges a courier to collect the parcel.
refund-policy-2026.md: restocking fee
+ If you return hardware without the original packaging, you'll be charged a 10% restocking fee.
+ Hardware that comes back without its original box incurs a restocking fee equal to 10% of its price.
- The restocking fee is waived for business customers.
refund-policy-2026.md: original payment method
+ The money goes back to your original payment method within 5 business days of the warehouse receiving the return.
+ After the warehouse receives your return, the refund is issued within five working days.
- Refunds are paid to the original payment method, and a confirmation email is sent.
refund-policy-2026.md: finance manager
+ Refunds above €2,000 have to be signed off by the finance manager.
+ The finance manager must approve any refund exceeding 2,000 euros.
- Large refunds take longer to process because of fraud checks.
refund-policy-2026.md: warranty of
+ Hardware is under warranty for two years from the date it is delivered.
+ Faulty products are repaired or replaced at no cost during the 24-month warranty.
+ Batteries and water damage are excluded from the warranty.
+ Water damage isn't covered under the warranty.
- An extended warranty can be bought at checkout.
- The warranty does not cover batteries, water damage or accidental drops.
refund-policy-2024.md: customer pays
+ Return shipping is at the customer's expense unless the item was damaged on arrival or the wrong product was sent.
- The customer pays for return shipping and must insure the parcel.
employee-handbook.pdf: 40 hours
+ Full-time staff work 40 hours per week, Monday through Friday.
+ Core hours are 10 am to 4 pm local time, and everyone should be available then.
+ Individual offices are free to choose their own start and finish times.
- Overtime is paid at a higher rate.
employee-handbook.pdf: work from home
+ You can work remotely for a maximum of two days per week, provided you agree the days with your manager.
+ Remote work is not available to warehouse and calibration staff, since they need on-site equipment.
+ The handbook allows up to 2 days of home working each week.
- Employees may work from home up to 2 days a week, and the company pays for their internet connection.
- Employees may work from abroad if their manager agrees.
employee-handbook.pdf: probation period
+ New hires are on probation for three months.
+ While on probation, either party can terminate employment by giving one week's notice.
+ Once probation is over, two months' notice is required.
- The probation period can be extended if performance is poor.
employee-handbook.pdf: safety course
+ The safety course takes roughly 90 minutes.
+ In their first week, new employees need to pick up a laptop and an access badge.
+ New starters must add their bank details and an emergency contact to the HR portal.
- Every new employee is assigned a mentor in the first week.
employee-handbook.pdf: Salaries are paid
+ Payday is the 25th of every month.
+ When the 25th falls on a weekend or public holiday, you are paid on the preceding working day.
+ Salary reviews take place annually in April.
- Salaries are reviewed once a year, based on performance and inflation.
employee-handbook.pdf: 25 days
+ Full-time staff are entitled to 25 days of paid annual leave per year.
+ Part-time employees get leave pro rata, based on their contracted hours.
+ If you work full time, you receive 25 paid days off each year.
- Annual leave increases with length of service.
employee-handbook.pdf: Request leave
+ Leave requests should be submitted through the HR portal a minimum of two weeks in advance.
+ For short breaks of one or two days, you only need to give 3 working days' notice.
+ You can expect a reply from your manager within 2 working days.
- Your manager may refuse leave during busy periods.
employee-handbook.pdf: carried over
+ You can roll over a maximum of 5 unused days to the following year.
+ Carried-over days must be used by March 31, or they expire.
+ Employees who took parental leave or long-term sick leave can carry over all of their unused days.
- Unused days are paid out when you leave the company.
- Up to 5 unused days may be carried over with the written consent of HR.
employee-handbook.pdf: doctor's note
+ Sick leave is fully paid for up to ten days per year.
+ If you are off sick for more than 3 consecutive working days, you need a doctor's note.
+ On your first day of illness, let your manager know by 10:00.
- Sick leave can also be used to care for a sick child.
employee-handbook.pdf: 16 weeks
+ Following a birth or adoption, each parent is entitled to 16 weeks of fully paid leave.
+ Parental leave may be divided into two blocks.
+ Adoptive parents also qualify for parental leave.
- Parents can extend parental leave without pay.
employee-handbook.pdf: Bereavement
+ You get 5 days of paid leave when a close relative dies.
+ Employees who are getting married receive three days of paid leave.
+ Staff can take 2 paid days each year to volunteer for a registered charity.
- Employees get paid leave for jury service.
employee-handbook.pdf: economy class
+ Your manager has to approve the trip before you make a booking.
+ You must fly economy, although premium economy is permitted on flights of over 8 hours.
+ Premium economy is an option if a single flight exceeds eight hours.
- Directors may fly business class.
- All flights must be booked in economy class through the company's travel agency.
employee-handbook.pdf: daily allowances
+ You don't need receipts for meals or local transport, as these are covered by daily allowances.
+ If your destination isn't in the table, the Berlin rates apply.
- Alcohol is not covered by the meal allowance.
employee-handbook.pdf: United Kingdom
+ In London, hotels are capped at €220 per day.
+ The daily meal allowance for New York is 80 euros.
+ Travellers to Seoul get €10 a day for local transport.
+ For Singapore, the hotel limit is €200 and the meal allowance is €60.
- The hotel limit for London is €220, including breakfast and city tax.
employee-handbook.pdf: expense claim
+ Expense claims are due no later than 45 days after the trip ends.
+ Once approved, expenses are reimbursed together with your next salary.
+ If you drive your own car for business, you are reimbursed €0.42 per kilometre.
- Late expense claims are rejected.
employee-handbook.pdf: Laptops are replaced
+ You get a new laptop every four years.
+ If your laptop is lost or stolen, you have 24 hours to tell the IT desk on extension 4400.
- Employees may keep their old laptop when it is replaced.
- Report a lost or stolen laptop to the IT desk and to the police.
employee-handbook.pdf: 1,200 euros
+ Every employee can spend up to €1,200 annually on courses, books and conferences.
+ The learning budget is unavailable while you are on probation.
- Any unused learning budget rolls over to the next year.
it-runbook.txt: REPORT_READER
+ ORA-00942 indicates either an incorrect table name or that your account lacks permission to read the table.
+ If the error persists, request the REPORT_READER role from the IT desk.
+ You can resolve ORA-00942 by prefixing the table name with its schema, for example SALES.ORDERS.
- To fix ORA-00942, restart the database client and clear its cache.
it-runbook.txt: password vault
+ The usual cause of ORA-01017 is a program that is still using an outdated password.
+ Your account gets locked after five unsuccessful attempts.
- Passwords in the vault are rotated automatically.
it-runbook.txt: unlocks by itself
+ A locked account unlocks automatically after 30 minutes.
+ Service accounts can only be unlocked by the on-call engineer.
- After ORA-28000, wait 30 minutes and then reset your password.
it-runbook.txt: port 1521
+ Make sure the connection is using port 1521.
+ ORA-12541 tells you that the database isn't accepting connections.
it-runbook.txt: Renew certificate
+ Device certificates are valid for one year.
+ For VPN-4031, select "Renew certificate" in the Self Service app, then reboot your laptop.
- The Self Service app warns you before the certificate expires.
it-runbook.txt: backed up
+ Backups of the order database run nightly at 2 am Dublin time and are retained for 35 days.
+ Restoring from a backup can take as long as four hours and requires a ticket that the head of IT has approved.
- Backups are encrypted and kept for 35 days.
- Backups are stored in a separate data centre.
price-list.md: LF-T100
+ A humidity sensor costs €64.
+ The LF-G500 wireless gateway is priced at 320 euros.
+ On-site installation is charged at €95 per hour.
+ Wall brackets are sold in packs of 5 for €18.50.
- The wireless gateway costs €320 and supports outdoor use.
price-list.md: 100 or more
+ Orders of 100 or more units get a 12% discount.
+ If you buy between 20 and 99 units, the discount is 5%.
price-list.md: hardware only
+ Only hardware is eligible for volume discounts.
- Schools and universities receive an additional discount.
price-list.md: Delivery costs
+ There is a €12 delivery charge per order, which is waived for orders of at least €500.
+ Orders worth €500 or more ship for free.
- Express delivery is available at extra cost.
salary-bands.md: Senior specialist
+ A team lead earns between €76,000 and €98,000 a year.
+ The midpoint salary for band B3 is €69,000.
+ Directors have a target bonus of 18% of salary.
+ The top of the B1 band is 46,000 euros per year.
salary-bands.md: new hire
+ The head of HR must approve in writing any offer that exceeds the midpoint.
+ Starting salaries for new hires fall between the band's minimum and its midpoint.
- New hires can negotiate a signing bonus.
salary-bands.md: of payroll
+ 3.5% of payroll has been budgeted for the salary review in April 2026.
+ Being promoted comes with a pay rise of no less than 6%.
harbour.md: Edmund Harrow
+ Edmund Harrow, a merchant, established Port Averly in 1764.
+ The land on which the town stands was purchased from the Duke of Kelmore.
+ Growth was slow before 1821, when the Tessel Canal connected the town with the Brandon coalfields.
+ After the 1848 fire, engineer Clara Voss oversaw the reconstruction of the warehouses in brick.
+ The population had reached 46,000 by 1900.
+ Shipbuilding employed roughly one-third of the town's residents in 1900.
+ With orders going to Korea, the town's final shipyard shut down in 1983.
+ Most of the wooden warehouses burned down in 1848.
- Edmund Harrow made his fortune in the wool trade.
- A fire destroyed most of the wooden warehouses in 1848, killing many dock workers.
- The closure of the last shipyard caused mass unemployment.
- The Tessel Canal was designed by Clara Voss.
harbour.md: grey seals
+ The region's biggest grey seal colony lives in the estuary.
+ The estuary has an area of 112 km².
+ Around 30,000 wading birds feed on the mudflats when the tide is out.
+ To protect migrating salmon, no dredging is allowed from April to August.
+ It remains unsafe to eat shellfish from the inner harbour.
+ The water has become cleaner since the opening of the sewage works in 1996.
- The estuary is a protected nature reserve.
- The grey seals feed mainly on migrating salmon.
results.md: Net sales increased
+ Norvane's revenue grew by 7.4% in 2025, reaching about $3.5 billion.
+ The main driver of sales growth was increased volume in Coatings.
+ More expensive raw materials pushed the operating margin down from 15.1% to 14.2%.
+ An $86 million impairment was booked in Adhesives for the Monterrey plant.
+ Norvane bought Pellam Resins in September 2025, paying $410 million in cash.
+ Currency movements had a negative effect on net sales.
- Net sales increased 7.4% in 2025, beating analysts' expectations.
- The plant in Monterrey will be closed.
- The acquisition of Pellam Resins was financed with new debt.
results.md: revolving credit
+ Norvane's $750 million revolving credit facility runs until June 2029.
+ The credit facility was undrawn at the end of the year.
+ The quarterly dividend was increased to $0.46 a share.
+ Management expects operating cash flow to cover planned investments for the next 12 months or more.
- The board also approved a share buyback.
- The company has a strong credit rating.
results.md: Dividends paid
+ Capital expenditure came to $212 million in 2025.
+ Norvane generated roughly $1.6 billion of cash from operating activities in 2025.
+ Net income fell from $371 million in 2024 to $362 million in 2025.
+ In FY2023, the company paid $109 million in dividends.
+ D&A for 2024 totalled $141 million.
+ Operating cash flow was $1,373 million in 2024, compared with $1,420 million in 2023.
- Net income was $362 million in 2025, mainly because of lower taxes.
security.md: 14 characters
+ The minimum password length is 14 characters.
+ You aren't allowed to use the same password on different systems.
+ A hardware key is mandatory for administrator accounts.
+ System owners carry out a quarterly review of access rights.
+ After 90 days of inactivity, an account is automatically disabled.
+ Contractors have to sign the confidentiality agreement before they are given access.
- Passwords must be at least 14 characters long and contain a special character.
- Contractors must pass a background check.
security.md: data breach
+ Suspected data breaches have to be reported to the Security Office within two hours.
+ It is up to the Privacy Officer to decide if the regulator needs to be told.
+ Take affected devices off the network, but don't power them off, as that would destroy evidence.
+ Nobody will face disciplinary action for a good-faith incident report.
- The Security Office informs affected customers.
- Incidents can be reported anonymously.
seoul-office.md: 오전 9시
+ 서울 사무소는 평일 오전 9시에 업무를 시작해 오후 6시에 마칩니다.
+ 팀장과 협의하면 일주일에 최대 2일 재택근무가 가능합니다.
+ 점심시간은 12시에서 오후 1시 사이입니다.
- 야근을 하면 다음 날 늦게 출근할 수 있습니다.
- 재택근무는 주 2일까지 할 수 있으며, 통신비는 회사가 지원합니다.
seoul-office.md: 유급 연차
+ 전일제 직원은 해마다 유급 연차 25일을 받습니다.
+ 연차를 쓰려면 2주 전까지 인사 포털을 통해 신청해야 합니다.
+ 남은 연차는 5일까지 내년으로 넘길 수 있습니다.
+ 이월된 연차의 사용 기한은 3월 31일입니다.
+ 공휴일은 연차에서 빠지지 않습니다.
- 쓰지 않은 연차는 수당으로 보상받을 수 있습니다.
- 연차는 반차 단위로도 사용할 수 있습니다.
seoul-office.md: 12,000원
+ 근무일 하루당 점심 식대로 1만 2천 원이 나옵니다.
+ 식대는 매달 25일 급여와 같이 받습니다.
+ 오후 8시 넘어서까지 야근하면 저녁 식대로 15,000원을 더 받을 수 있습니다.
+ 출장 일비가 지급되는 날은 식대가 나오지 않습니다.
- 식대는 법인카드로 결제해야 합니다.
seoul-office.md: 지하 2층
+ 직원은 건물 지하 2층에 주차할 수 있습니다.
+ 정기 주차권이 필요하면 총무팀에 신청하세요.
- 전기차 충전기는 지하 2층에 있습니다.
seoul-office.md: 80,000원
+ 직원 정기 주차 요금은 월 8만 원이고 급여에서 공제됩니다.
+ 방문객은 2시간 동안 무료로 주차할 수 있습니다.
seoul-office.md: 내선 210
+ 출입증을 분실한 경우 바로 총무팀(내선 210)에 연락해야 합니다.
+ 출입증을 다시 발급받는 데는 근무일 기준으로 이틀이 소요됩니다.
- 출입증 재발급 비용은 본인이 부담합니다.
출장.md: 부서장
+ 출장 전에는 늦어도 출발 3일 전에 부서장 승인을 받아야 합니다.
+ 급한 출장이라면 먼저 구두 승인을 받은 뒤 돌아와서 신청서를 내도 됩니다.
+ 7일이 넘는 출장은 경영지원팀과 사전 협의가 필요합니다.
- 승인 없이 출장을 가면 징계를 받습니다.
- 해외 출장은 대표이사의 승인을 받아야 합니다.
출장.md: 숙박비
+ 숙박비는 1박에 최대 9만 원까지 실비로 지원됩니다.
+ 하루 일비는 25,000원이고 영수증은 필요 없습니다.
+ 원칙적으로 철도를 이용해야 하지만 제주 출장은 항공편도 가능합니다.
+ 자가용으로 출장을 가면 주차 요금은 지원되지 않습니다.
+ 정산은 복귀 후 10일 안에 끝내야 합니다.
- 일비는 하루 25,000원이며 주말에는 두 배로 지급됩니다.
- 택시 요금은 전액 지급한다.
"""
