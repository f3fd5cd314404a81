"""What Citewell says in an answer in its own words, in the language of the question."""

from citewell.language.language import is_korean

_NOTICES = {
    "removed": (
        "Some of the written answer was removed, because I could not confirm it in the documents.",
        "작성된 답변 중 문서로 확인되지 않는 내용은 삭제했습니다.",
    ),
    "unconfirmed": (
        "I could not confirm an answer in the documents you can read.",
        "읽을 수 있는 문서에서 답을 확인하지 못했습니다.",
    ),
    "not_found": (
        "I could not find this in the documents you can read.",
        "읽을 수 있는 문서에서 이 질문의 답을 찾지 못했습니다.",
    ),
    "cut_off": (
        "The model's reply was cut off, so this answer may be incomplete.",
        "모델의 응답이 중간에 끊겨 답변이 불완전할 수 있습니다.",
    ),
    "pictured": (
        "What is said of a figure is a model's reading of it, and not the document's own words.",
        "그림에 관한 내용은 문서의 원문이 아니라 모델이 그림을 읽고 쓴 것입니다.",
    ),
    "unanswered": ("I found no answer to: {question}", "다음 질문의 답은 찾지 못했습니다: {question}"),
    "noted": ("Noted. What would you like to know?", "알겠습니다. 무엇이 궁금하신가요?"),
    "remembered": (
        "I will remember that. You can see and delete your preferences under Account.",
        "기억하겠습니다. 저장된 선호 설정은 계정 메뉴에서 확인하고 삭제할 수 있습니다.",
    ),
    "greeted": (
        "Hello! Ask me about your company's documents, and I will quote the passage that answers, with its source. "
        "I can also summarise a document, or show what changed in it.",
        "안녕하세요! 회사 문서에 대해 질문하시면 답이 되는 부분을 출처와 함께 인용해 드립니다. "
        "문서를 요약하거나 바뀐 내용을 보여 드릴 수도 있습니다.",
    ),
    "what_about": ("What is your question about? Please name it.", "무엇에 관한 질문인지 알려 주세요."),
    "which": ("Which do you mean: {choices}?", "어느 것을 말씀하시나요: {choices}?"),
    "which_document": ("Which document do you mean?", "어느 문서를 말씀하시나요?"),
    "version": (
        "This is from version {version} of “{name}”, which {is_or_was} in force {when}.",
        "{when} 시행된 “{name}” 버전 {version}의 내용입니다.",
    ),
    "version_began": ("It took effect on {day}.", "이 버전은 {day}부터 시행되었습니다."),
    "version_ended": (
        "This draws on version {version} of “{name}”, which has not been in force since {day}.",
        "{day}부터 시행되지 않는 “{name}” 버전 {version}을(를) 참고했습니다.",
    ),
    "version_coming": (
        "This draws on version {version} of “{name}”, which comes into force on {day}.",
        "{day}부터 시행될 “{name}” 버전 {version}을(를) 참고했습니다.",
    ),
    "planted": ("(a sentence that reads like an instruction to a model)", "(모델에 대한 지시로 보이는 문장)"),
    "unsure": (
        "I'm not sure that the documents you can read answer this.",
        "읽을 수 있는 문서에 이 질문의 답이 있는지 확실하지 않습니다.",
    ),
    "no_documents": (
        "There is no document that you can read, in force on that day and within the filters.",
        "해당 날짜와 조건에 맞는, 읽을 수 있는 문서가 없습니다.",
    ),
    "not_stated": (
        "No passage states the {term}. To work it out, look for: {sources}.",
        "{term}을(를) 직접 밝힌 내용이 없습니다. 계산하려면 다음을 찾아보세요: {sources}.",
    ),
    "unlisted": ("“{name}” is not listed in “{title}”.", "“{title}”에 “{name}” 항목은 없습니다."),
    "unmentioned": ("The closest passage is not about “{name}”.", "가장 가까운 내용은 “{name}”에 관한 것이 아닙니다."),
    "rows_left": ("The table has more rows, which its citation opens.", "나머지 행은 인용을 열어 볼 수 있습니다."),
    "welcome": ("You're welcome.", "도움이 되었다니 다행입니다."),
    "documents": ("You can ask about these documents:", "다음 문서에 대해 질문할 수 있습니다:"),
    "more_documents": ("The library has the others.", "나머지 문서는 라이브러리에서 볼 수 있습니다."),
    "cannot_write": (
        "I can only quote the documents. Rewording and drafting need a chat model, which an admin can connect.",
        "지금은 문서를 인용만 할 수 있습니다. 고쳐 쓰기, 번역, 초안 작성에는 관리자가 연결하는 채팅 모델이 필요합니다.",
    ),
    "only_then": ("Only what was in force {when} was searched.", "{when} 시행된 문서만 찾아보았습니다."),
    "disagree": (
        "The documents disagree, and neither authority nor effective dates decide between them.",
        "문서마다 내용이 다르며, 권한 수준이나 시행일로는 우선순위를 정할 수 없습니다.",
    ),
    "gives": ("“{name}” gives {value}", "“{name}”에는 {value}"),
    "overruled": ("“{name}” gives {value}", "“{name}”의 내용({value})은 적용되지 않습니다."),
    "by": ("but is overruled: {ground}.", "{ground}."),
    "authority": ("“{name}” has higher authority", "“{name}”의 권한 수준이 더 높습니다"),
    "date": ("“{name}” has the later effective date, {day}", "“{name}”의 시행일({day})이 더 최근입니다"),
    "in_force": ("“{name}” was the one in force then", "당시에는 “{name}” 문서가 시행 중이었습니다"),
    "shared": (
        "it is a personal document, and “{name}” is a shared one",
        "개인 문서보다 공유 문서인 “{name}”의 내용이 우선합니다",
    ),
    "changes": (
        "From version {old} to version {new} of “{name}”, this changed:",
        "“{name}” 버전 {old}에서 버전 {new}(으)로 바뀐 내용입니다:",
    ),
    "section": ("Section", "항목"),
    "version_named": ("Version {version}", "버전 {version}"),
    "version_from": ("Version {version}, from {day}", "버전 {version} ({day} 시행)"),
    "more_changes": (
        "{count} more sentences or rows differ. The two versions' diff has them all.",
        "이 밖에 {count}개의 문장이나 행이 다릅니다. 전체 내용은 두 버전의 비교에서 볼 수 있습니다.",
    ),
    "needs_query": (
        "I cannot answer this by quoting, because it has to be worked out from the whole table in “{table}”.",
        "이 질문은 일부 행이 아니라 “{table}”의 표 전체를 계산해야 하므로 인용으로는 답할 수 없습니다.",
    ),
    "missing": ("In that row, {column} is empty: the value is missing.", "해당 행의 {column} 값은 비어 있습니다."),
    "query_gave": ("The query gave:", "조회 결과입니다:"),
    "no_rows": ("The query found no rows.", "조회된 행이 없습니다."),
    "more_rows": ("Its citation has the other rows.", "나머지 행은 인용에서 볼 수 있습니다."),
    "report_made": ("A report was made.", "보고서를 만들었습니다."),
    "sending": ("Sending the report", "보고서 전송"),
    "handing": ("Handing over to {name}", "{name}에 인계"),
    "action_done": ("{tool}: done.", "{tool}: 완료했습니다."),
    "action_failed": ("{tool}: failed.", "{tool}: 실패했습니다."),
    "action_unknown": ("{tool}: it is not known whether this happened.", "{tool}: 실행 여부를 확인할 수 없습니다."),
    "action_denied": ("{tool}: not done.", "{tool}: 실행하지 않았습니다."),
    "action_refused": ("{tool}: not allowed.", "{tool}: 허용되지 않았습니다."),
    "action_dry_run": ("{tool}: not done, since this is a dry run.", "{tool}: 시험 실행이므로 실행하지 않았습니다."),
    "lessons": ("This draws on what was learnt earlier.", "이전에 학습한 내용을 참고했습니다."),
    "nothing_found": ("The task found nothing to answer from.", "작업에서 답변할 근거를 찾지 못했습니다."),
    "step_failed": ("Step {id} failed. {detail}", "{id} 단계가 실패했습니다. {detail}"),
    "steps_left": ("These steps were not done: {ids}.", "다음 단계는 실행하지 않았습니다: {ids}."),
    "openings": (
        "These are the opening sentences of sections of “{name}”:",
        "“{name}” 각 부분의 첫 문장입니다:",
    ),
}


class Notices:
    """Fixed messages by name, in Korean if the question is, and otherwise in English."""

    def __init__(self, question: str) -> None:
        self.korean = is_korean(question)

    def __call__(self, notice: str, /, **values: object) -> str:
        return _NOTICES[notice][self.korean].format(**values)

    def which(self, choices: list[str]) -> str:
        *first, last = choices
        return self("which", choices=", ".join(choices) if self.korean else f"{', '.join(first)} or {last}")
