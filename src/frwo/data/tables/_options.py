"""What a user may say about a file that reads two ways."""

import codecs
import json
import shlex
from dataclasses import dataclass, field
from typing import Literal

from frwo.core.errors import InputError
from frwo.data.tables._values import fold


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left at None is found from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    # A workbook's sheet, or a zip archive's file.
    sheet: str | None = None
    # Counted from 1, as a spreadsheet does.
    header_row: int | None = None
    # Words that mean "no value", besides the usual ones.
    missing: tuple[str, ...] = ()
    # Columns whose numbers are codes, not amounts.
    categorical: tuple[str, ...] = ()
    # Usual ones that are real values here, as NA can be.
    not_missing: tuple[str, ...] = ()
    # The separator and the encoding of the file that a model was fitted on.
    like: "ReadOptions | None" = None
    # Where the user sets options, so that a message can spell one as they would.
    given_as: Literal["argument", "flag", "key"] = field(default="argument", compare=False)

    def __post_init__(self) -> None:
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"{self.spell('separator')} must be one character, or 'tab'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{self.spell('decimal')} must be '.' or ',', not {self.decimal!r}.")
        if both := sorted(set(map(fold, self.missing)) & set(map(fold, self.not_missing))):
            raise InputError(
                f"{both[0]!r} is given under both {self.spell('missing')} and "
                f"{self.spell('not_missing')}. Keep one of the two."
            )
        if self.header_row is not None and self.header_row < 1:
            raise InputError(f"{self.spell('header_row')} counts from 1.")
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InputError(
                    f"{self.spell('encoding')}: {self.encoding!r} is not an encoding. "
                    "Usual ones are utf-8, utf-16, cp1252, cp1250 and mac_roman."
                ) from None

    def spell(self, option: str, *values: str | int, listed: bool = False) -> str:
        """An option, with any values, as this user would write it."""
        if self.given_as == "flag":
            flag = "--" + option.replace("_", "-")
            return " ".join(f"{flag} {shlex.quote(str(value))}" for value in values) or flag
        name, sign = (option.upper(), ": ") if self.given_as == "key" else (option, "=")
        if not values:
            return name
        return name + sign + json.dumps(list(values) if listed else values[0], ensure_ascii=False)
