"""A report's fixed words."""

import re
from dataclasses import dataclass
from datetime import date

from citewell.language.language import is_korean

_MONTHS = "January February March April May June July August September October November December"
_UNIT = re.compile(r"\b(line|paragraph|row|slide|table)s? (?=\d)")
_KOREAN_UNITS = {"line": "줄", "paragraph": "문단", "row": "행", "slide": "슬라이드", "table": "표"}


@dataclass(frozen=True)
class ReportLabels:
    language: str = "en"
    report: str = "Report"
    contents: str = "Contents"
    summary: str = "Summary"
    source: str = "Source"
    unverified: str = "A sentence marked [?] could not be verified: the sources neither confirm nor contradict it."
    removed: str = "Sentences that could not be confirmed in the sources were removed."
    reduced: str = "Not every search, model or check worked as usual, so this report may be incomplete."
    shortened: str = "To keep to the length that was asked for, parts of these sections were left out: {}."
    too_long: str = "This report is longer than was asked for, because its sections do not fit in less."
    by: str = "{value} by {label}"
    notes: str = "Notes"
    sources: str = "Sources"
    closest: str = "These passages come closest"
    search: str = "Open in Search"
    not_verified: str = "Not verified"
    table: str = "Table {}"
    chart: str = "Chart {}"
    version: str = "version {}"
    page: str = "page {}"
    query: str = "Query"
    read: str = "Source table: {}"
    bound: str = "The query was run with {name} set to “{value}”."
    calculation: str = "Calculation"
    given: str = "given in the question"
    model_written: str = "A model wrote this account of a figure. These are not the document's own words."
    recognised: str = "This text was recognised in a picture, and may hold misread characters."
    truncated: str = "The result has more rows than the {:,} shown."
    more_in_file: str = "The file has {:,} more rows."
    in_the_file: str = "in the attached file"
    for_audience: str = "It was made only from what is shared with {}."
    everyone: str = "everyone"
    incomplete: str = "The section “{}” is incomplete."
    query_failed: str = "Its query failed ({}). Preview the template to see why."
    as_of: str = "As of {}"
    made: str = "Made on {}"
    no_rows: str = "The query found no rows."
    more_columns: str = "{}, further columns"
    missing: str = "no data"
    yes: str = "Yes"
    no: str = "No"

    def day(self, day: date) -> str:
        if self.language == "ko":
            return f"{day.year}년 {day.month}월 {day.day}일"
        return f"{day.day} {_MONTHS.split()[day.month - 1]} {day.year}"

    def locator(self, locator: str) -> str:
        """Locators are stored in English."""
        return _UNIT.sub(lambda unit: f"{_KOREAN_UNITS[unit[1]]} ", locator) if self.language == "ko" else locator

    def as_of_day(self, day: date) -> str:
        return self.as_of.format(self.day(day))


_KOREAN = ReportLabels(
    language="ko",
    report="보고서",
    contents="목차",
    summary="요약",
    source="출처",
    unverified="[?] 표시가 붙은 문장은 출처에서 맞는지 틀린지 확인할 수 없었던 문장입니다.",
    removed="출처에서 확인되지 않는 문장은 삭제했습니다.",
    reduced="일부 검색, 모델 또는 검증이 평소대로 작동하지 않아 보고서가 불완전할 수 있습니다.",
    shortened="요청한 분량에 맞추기 위해 다음 절의 일부를 생략했습니다: {}.",
    too_long="내용을 더 줄일 수 없어 요청한 분량을 넘었습니다.",
    by="{label}별 {value}",
    notes="참고 사항",
    sources="출처",
    closest="가장 가까운 내용",
    search="검색에서 열기",
    not_verified="확인되지 않은 내용",
    table="표 {}",
    chart="차트 {}",
    version="버전 {}",
    page="{}쪽",
    query="쿼리",
    read="원본 표: {}",
    bound="{name} 값을 “{value}”(으)로 하여 쿼리를 실행했습니다.",
    calculation="계산",
    given="질문에 주어진 값",
    model_written="모델이 그림을 보고 작성한 설명이며, 문서의 원문이 아닙니다.",
    recognised="이미지에서 인식한 글이므로 잘못 읽은 글자가 있을 수 있습니다.",
    truncated="결과 중 처음 {:,}개 행만 표시했습니다.",
    more_in_file="파일에는 {:,}개 행이 더 있습니다.",
    in_the_file="첨부 파일 참조",
    for_audience="{} 대상으로 공유된 자료만으로 작성했습니다.",
    everyone="모든 사용자",
    incomplete="“{}” 절을 완성하지 못했습니다.",
    query_failed="쿼리가 실패했습니다({}). 템플릿을 미리 보면 원인을 알 수 있습니다.",
    as_of="{} 기준",
    made="{} 작성",
    no_rows="조회된 행이 없습니다.",
    more_columns="{}, 이어지는 열",
    missing="값 없음",
    yes="예",
    no="아니요",
)


def words_for(title: str) -> ReportLabels:
    return _KOREAN if is_korean(title) else ReportLabels()
