"""Users' names as plain text in LaTeX, spreadsheets and file names."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from frwo.core.hashing import digest

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{DAGGER}": r"$\dagger$",
    "±": r"$\pm$",
    "\N{MINUS SIGN}": "$-$",
}
# What pdflatex can set with no package: these letters, and ASCII ones under these accents.
_LETTERS = set("ßøØæÆœŒłŁ")
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_MAX_FILE_NAME = 120


def latex(text: str) -> str:
    """Escape text for LaTeX. What pdflatex cannot set appears as its code point."""
    return "".join(map(_latex_char, unicodedata.normalize("NFC", text))).replace("--", "-{}-{}")


def _latex_char(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    if char.isspace():
        return " "
    accented = ord(char) < 0x180 and _ACCENTED.fullmatch(unicodedata.normalize("NFD", char))
    return char if " " <= char <= "~" or char in _LETTERS or accented else f"(U+{ord(char):04X})"


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def file_name(text: str, unique: bool = True) -> str:
    """Make a file name that stays in its folder. If `unique`, different texts never share one."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("._-")[:_MAX_FILE_NAME]
    if plain and (plain == text or not unique):
        return plain
    return f"{plain}-{digest(text)[:6]}".lstrip("-")


def listed(parts: Sequence[str]) -> str:
    """Join one or more parts, as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def wrapped(text: str, width: int) -> list[str]:
    """Break text into lines of about `width` characters, without splitting a word."""
    return [
        line
        for part in text.split("\n")
        for line in textwrap.wrap(part, width, break_long_words=False, break_on_hyphens=False)
    ]
