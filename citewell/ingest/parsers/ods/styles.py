"""The looks of cells and text, and which sheets are hidden."""

from citewell.ingest.parsers.sheets.looks import WHITE, Look, colour
from citewell.ingest.parsers.sheets.parts import Element, name_of

_DEEPEST_INHERITANCE = 20


class Styles:
    def __init__(self) -> None:
        self._settings: dict[str, dict[str, str]] = {}
        self._looks: dict[tuple[str, ...], Look] = {}

    def add(self, listing: Element | None) -> None:
        for style in () if listing is None else listing.iterchildren("{*}style", "{*}time-style"):
            settings = {
                key.rpartition("}")[2]: value for part in (*style.iterfind("*"), style) for key, value in part.items()
            }
            if any(name_of(part) == "map" for part in style):
                settings["conditional"] = "true"
            self._settings[settings.get("name", "")] = settings

    def is_hidden(self, name: str) -> bool:
        return self._inherited(name).get("display") in ("false", "none")

    def counts_hours(self, name: str) -> bool:
        """Whether the style shows a duration, whose hours go on past 24."""
        return self._inherited(self._inherited(name).get("data-style-name", "")).get("truncate-on-overflow") == "false"

    def look(self, *names: str) -> Look:
        """Under a cell's style, and then the styles of the spans inside it."""
        if names not in self._looks:
            settings = {key: value for name in names for key, value in self._inherited(name).items()}
            automatic = settings.get("use-window-font-color") == "true" or "conditional" in settings
            size = settings.get("font-size", "")
            self._looks[names] = Look(
                ink=None if automatic else colour(settings.get("color", "")),
                paper=colour(settings.get("background-color", "")) or WHITE,
                points=float(size[:-2]) if size.endswith("pt") else Look().points,
                bold=settings.get("font-weight") in ("bold", "600", "700", "800", "900"),
            )
        return self._looks[names]

    def _inherited(self, name: str) -> dict[str, str]:
        settings: dict[str, str] = {}
        for _ in range(_DEEPEST_INHERITANCE):
            if not (own := self._settings.get(name)):
                break
            settings, name = own | settings, own.get("parent-style-name", "")
        return settings
