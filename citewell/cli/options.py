"""Options that several commands share."""

from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
AsUser = Annotated[str | None, Option("--as", metavar="USER", help="Act as this user instead of the admin.")]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Use the versions in force on this day (2026-03-01).")]
InCollection = Annotated[str | None, Option("--collection", metavar="NAME", help="The collection to use.")]
Readers = Annotated[
    list[str] | None,
    Option("--reader", "--readers", metavar="WHO", help="user:NAME, group:NAME or everyone. Repeat it for several."),
]
Password = Annotated[
    str | None, Option(envvar="CITEWELL_PDF_PASSWORD", help="The password of locked PDFs. It is not stored.")
]
InConversation = Annotated[str | None, Option("--conversation", metavar="ID", help="Go on with this conversation.")]
Quote = Annotated[bool, Option("--quote", help="Quote the documents, even if a chat model is configured.")]
Strict = Annotated[bool, Option("--strict", help="Fail instead of falling back when a model is missing or down.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would be changed or sent, and do none of it.")]
Unasked = Annotated[bool, Option("--yes", help="Do not ask, even if reports or lessons are erased with it.")]
InFolder = Annotated[str, Option("--folder", metavar="PATH", help="Only the documents in this folder, or below it.")]
Words = Annotated[str, Option("--search", metavar="WORDS", help="Only those with these words in a name or title.")]
ReadBy = Annotated[str | None, Option("--read-by", metavar="WHO", help="Only those that name this reader.")]
OwnedBy = Annotated[str | None, Option("--owned-by", metavar="USER", help="Only those that this user owns.")]
InForce = Annotated[
    bool | None, Option("--in-force/--not-in-force", help="Only those that have, or lack, a version in force today.")
]
