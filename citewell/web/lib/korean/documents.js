export default {
  "Without a start date, this version is in force at once. To hold it back, give it a later date.":
    "시작일이 없으면 이 버전이 즉시 시행됩니다. 미루려면 더 늦은 날짜를 입력하세요.",
  "Put it in force now": "지금 시행",
  "Without a start date, this version counts as the oldest, and is no longer the one in force today.":
    "시작일이 없으면 이 버전은 가장 오래된 버전으로 취급되어 오늘 시행 중인 버전에서 빠집니다.",
  "Take it out of force now": "지금 시행 중지",
  "Add a version": "버전 추가",
  "Ask about it": "이 문서에 질문",
  From: "이전",
  "In force today": "현재 시행 중",
  "Its content, and the answers that were made from it, are deleted for good.":
    "이 버전의 내용과 그것으로 만든 답변이 영구히 삭제됩니다.",
  "Its owner and admins always may.": "소유자와 관리자는 항상 읽을 수 있습니다.",
  "Last day in force": "마지막 시행일",
  Open: "열기",
  Owner: "소유자",
  Reordered: "순서 바뀜",
  "Set the dates": "날짜 설정",
  "The opening": "첫머리",
  "Their text is the same": "두 버전의 내용이 같습니다",
  To: "이후",
  "To enter its password, choose the file again with “Add a version”.":
    "비밀번호를 입력하려면 “버전 추가”에서 파일을 다시 선택하세요.",
  "What changed": "변경 내용",
  "Withdraw version {number}": "버전 {number} 철회",
  "Without a date, it is in force from today.": "날짜를 비워 두면 오늘부터 시행됩니다.",
  "added {moment}": "{moment} 추가",
  "and {count} more lines": "외 {count}줄",
  "{count} pages": "{count}쪽",
  "{name} is deleted for good, with all its versions and the answers that were made from it.":
    "{name} 문서와 모든 버전, 이 문서로 만든 답변이 영구히 삭제됩니다.",
};
