"""What the text of one cell means."""

import math
import re
import unicodedata

# These mean "no value" anywhere. The others may be real categories, so do so only among numbers.
MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "<na>", "nat", "\\n"})
MISSING_NUMBER = frozenset({"none", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n.a."})

# Invisible marks go, and full-width letters become plain. NFKC would also turn 10² into 102.
_PLAINER: dict[int, int | None] = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_PLAINER |= {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_CURRENCY = re.compile(r" ?[$€£¥₹] ?")
_WHOLE = re.compile(r"^(-?\d+)[.,]00?$")
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
_WORDED_DAY = r"\d\d?\.?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}"
DATE = re.compile(rf"({_DAY}|{_WORDED_DAY})([ t]\d\d?:\d\d.*)?")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{2,3}})*[{thousands} ']\d{{3}}"
    return re.compile(rf"([-+]?)(\d*|{grouped})(?:[{decimal}](\d*))?(?:e([-+]?\d{{1,4}}))?( ?%)?")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def tidy(text: str) -> str:
    """With one form of each letter, single spaces inside and none outside."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAINER)
    return " ".join(text.split())


def fold(text: str) -> str:
    """The form in which names and values are compared."""
    return tidy(text).casefold()


def as_code(text: str) -> str:
    """A category or an id. pandas writes 7 as 7.0, but 1.10 and 01 are codes of their own."""
    return _WHOLE.sub(r"\1", tidy(text))


def number_text(value: float) -> str:
    """The shortest text that reads back as the number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def parse_number(text: str, decimal: str = ".") -> float:
    """The number in folded text such as "1,234.5", "12%" or "($30)", or else NaN."""
    text = _CURRENCY.sub("", text.translate(_SIGNS), count=1)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    match = _NUMBERS[decimal].fullmatch(text)
    if not match or not (match[2] or match[3]):
        return math.nan
    sign, whole, fraction, exponent, percent = match.groups("")
    whole = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
    # Moving the exponent rounds once, so that 12.3% is the same float as 0.123.
    number = float(f"{sign}{whole}.{fraction}e{int(exponent or 0) - 2 * bool(percent)}")
    return number if math.isfinite(number) else math.nan
