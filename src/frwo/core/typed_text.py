"""Undoing what editors, word processors and web pages do to the text of a config."""

import re

_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
# Zero-width spaces, byte-order marks of joined files, soft hyphens and DOS's end-of-file mark.
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\xad\x1a]")

# Patterns for text between curly quotes, in their English and their German form.
CURLY_DOUBLE = "[\u201c\u201d\u201e](?P<curly_double>.*?)[\u201c\u201d]"
CURLY_SINGLE = "[\u2018\u2019\u201a](?P<curly_single>.*?)[\u2018\u2019]"


def plain_lines(text: str) -> list[str]:
    """The lines of a text, with ordinary spaces and without invisible or trailing characters."""
    plain = _INVISIBLE.sub("", _SPACES.sub(" ", text))
    return [line.rstrip() for line in re.split(r"\r\n?|\n", plain)]
