"""How well and how fast scans are read: Citewell beside RapidOCR and Tesseract, each as it comes.

Pages are set from the texts below in each font, and then degraded like a scan. The character error rate is the edit
distance from the text that was set, without white space, over that text's length. Time is CPU time on one thread.

    python benchmarks/ocr.py FONT [FONT ...] [--engines citewell rapidocr tesseract]

Each font needs Latin and Hangul letters, as NanumGothic.ttf and NanumMyeongjo.ttf have.
"""

import argparse
import io
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

ENGLISH = """Staff who travel for work keep every receipt and hand them in within 30 days.
The finance team checks each claim against policy FIN-2041 and pays it monthly.
A hotel night may cost up to $185.50 in most cities, or $260.00 in London.
Flights of more than 6 hours may be booked in premium economy (see section 4.2).
Lost equipment must be reported to the service desk by 09:00 on the next day.
Revenue rose 12.4% to $3,918,270, while operating costs fell by $47,305.
Either party may end this agreement by giving ninety days' written notice.
The warranty covers pumps, valves and seals, but not damage caused by frost.
Invoice 88213-B was issued on 17 March 2025 and is payable in euros.
Visitors sign in at reception, wear a badge, and stay with their host.
Error ORA-00942 means that the table or view does not exist.
Unused leave of up to five days is carried over until the end of June."""
KOREAN = """출장을 다녀온 직원은 모든 영수증을 보관하고 30일 안에 제출해야 한다.
재무팀은 청구 내용을 규정과 대조한 뒤 다음 달 급여와 함께 지급한다.
숙박비는 하루 120,000원까지 인정하며 서울은 150,000원으로 한다.
연차 휴가는 입사일을 기준으로 계산하고 남은 날은 이듬해로 넘길 수 있다.
장비를 잃어버린 경우에는 다음 날 오전까지 담당 부서에 알려야 한다.
올해 매출은 지난해보다 12.4% 늘었고 영업 비용은 조금 줄었다.
계약 당사자는 90일 전에 서면으로 통지하여 계약을 해지할 수 있다.
보증 기간은 구입한 날부터 2년이며 동파로 생긴 고장은 제외한다.
환불은 물건을 받은 날부터 14일 이내에 신청할 수 있습니다.
방문객은 안내 데스크에서 이름을 적고 출입증을 받아야 합니다.
개인정보는 수집 목적을 이룬 뒤 지체 없이 파기하는 것을 원칙으로 한다.
이 규정은 2025년 3월 17일부터 시행한다."""
MIXED = """재택 근무자는 VPN 접속 후 Microsoft Teams 회의에 참석한다.
The finance team checks each claim against policy FIN-2041.
오류 코드 ORA-00942 는 테이블이 없다는 뜻이다.
신제품 Aurora X200 모델의 가격은 1,290,000원이다.
Revenue rose 12.4% to $3,918,270 in the second quarter.
문의는 help@example.com 으로 보내 주시기 바랍니다.
모든 서버는 ISO 27001 인증 기준에 따라 관리한다.
Visitors sign in at reception and wear a badge.
고객 관리 시스템(CRM)의 비밀번호는 90일마다 바꾼다.
백업 파일은 Amazon S3 저장소에 7년 동안 보관한다.
보고서는 PDF 또는 Excel 형식으로 제출한다.
이 규정은 2025년 3월 17일부터 시행한다."""
TEXTS = {"English": ENGLISH, "Korean": KOREAN, "mixed": MIXED}
SCANS = {"good": (300, 0.4, 0.7, 6, 75), "poor": (150, 1.5, 0.8, 14, 35)}
"""Dots an inch, degrees of tilt, blur in pixels, noise out of 255, and JPEG quality."""
COPIES = 3
"""Fills an A4 page, at a size of 9, 10 and 11 points."""


def scan_of(text: str, font: Path, quality: str) -> bytes:
    dpi, tilt, blur, noise, jpeg = SCANS[quality]
    page = Image.new("L", (round(8.27 * dpi), round(11.69 * dpi)), 240)
    top = float(dpi)
    for size in range(9, 9 + COPIES):
        letters = ImageFont.truetype(font, size * dpi / 72)
        for line in text.splitlines():
            ImageDraw.Draw(page).text((dpi, top), line, 30, letters)
            top += 1.7 * letters.size
    page = page.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=240).filter(ImageFilter.GaussianBlur(blur))
    speckled = np.asarray(page) + np.random.default_rng(0).normal(0, noise, page.size[::-1])
    saved = io.BytesIO()
    Image.fromarray(speckled.clip(0, 255).astype(np.uint8)).save(saved, "JPEG", quality=jpeg, dpi=(dpi, dpi))
    return saved.getvalue()


def by_citewell(path: Path, language: str) -> str:
    from citewell.ingest.formats import parse_whole

    return " ".join(block.text for block in parse_whole(path, path.name).blocks)


def by_rapidocr(path: Path, language: str) -> str:
    return " ".join(rapidocr()(path).txts or ())


@cache
def rapidocr():
    from rapidocr import RapidOCR

    return RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"})


def by_tesseract(path: Path, language: str) -> str:
    """Tesseract alone is told the page's language."""
    command = ["tesseract", str(path), "-", "-l", "eng" if language == "English" else "kor+eng"]
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8", env=one_thread).stdout


ENGINES = {"citewell": by_citewell, "rapidocr": by_rapidocr, "tesseract": by_tesseract}


def error_rate(found: str, expected: str) -> float:
    found, expected = "".join(found.split()), "".join(expected.split())
    letters, steps = np.array([ord(letter) for letter in expected]), np.arange(len(expected) + 1)
    costs = steps
    for letter in found:
        best = np.concatenate([[costs[0] + 1], np.minimum(costs[1:] + 1, costs[:-1] + (letters != ord(letter)))])
        costs = np.minimum.accumulate(best - steps) + steps
    return costs[-1] / len(expected)


def measured(engine: str, language: str, paths: list[Path]) -> Iterator[tuple[float, float]]:
    for path in paths:
        before = sum(os.times()[:4])
        found = ENGINES[engine](path, language)
        seconds = sum(os.times()[:4]) - before
        yield error_rate(found, TEXTS[language] * COPIES), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fonts", nargs="+", type=Path)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    arguments = parser.parse_args()
    print("page", *arguments.engines, sep=" | ")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(len(arguments.fonts))]
        paths[0].write_bytes(scan_of("Loads the models.", arguments.fonts[0], "poor"))
        for engine in arguments.engines:
            ENGINES[engine](paths[0], "English")
        for language, text in TEXTS.items():
            for quality in SCANS:
                for path, font in zip(paths, arguments.fonts, strict=True):
                    path.write_bytes(scan_of(text, font, quality))
                results = (zip(*measured(engine, language, paths), strict=True) for engine in arguments.engines)
                figures = [f"{mean(errors):.1%}, {mean(seconds):.1f} s" for errors, seconds in results]
                print(f"{language}, {quality}", *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
