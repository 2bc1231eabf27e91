"""Turning YAML as people type it into YAML as the parser wants it, line for line.

Only text that has one possible meaning is changed. The rest is left for the parser to refuse.
"""

import re

from frwo.core.typed_text import CURLY_DOUBLE, CURLY_SINGLE, plain_lines

_DASHES = "\N{EN DASH}\N{MINUS SIGN}"
# A line is scanned from the left, so that nothing inside quotes or a comment is changed.
_TOKEN = re.compile(
    rf"""
    (?P<comment> (?<!\S) \# .* )
    | (?P<lead> ^\s*(?:[-{_DASHES}]\s+)* | :\s+ | (?<=["']):\s* | [\[{{,]\s* )
      (?: "(?P<double> (?:\\.|[^"\\])* )"
        | (?P<single> '(?:''|[^'])*' )
        | {CURLY_DOUBLE}
        | {CURLY_SINGLE}
        | [{_DASHES}] (?P<number> \.?[0-9][0-9.eE+-]* )
      )
      (?= \s*(?:$|[,:\]}}\#]) )
    | \t
    """,
    re.VERBOSE,
)
_BULLET = re.compile(rf"^(\s*)[{_DASHES}](?=\s)")
_PATH = re.compile(r"[A-Za-z]:\\.*|.*\.[A-Za-z]\w{1,7}")
# The escapes that a program writes into a path. A person's C:\new\table.csv has none of them.
_WRITTEN_ESCAPE = re.compile(r'\\(?:[\\/"]|u[0-9a-fA-F]{4}|x[89A-F][0-9A-F])')
# Markdown's marks around a block of code, which are copied along with it.
_FENCE = "```"
_DOCUMENT_MARK = re.compile(r"(---|\.\.\.)(\s+#.*)?")


def tidy_yaml(text: str) -> str:
    """Mend tabs, curly quotes, dashes, Windows paths and a closing `---`. No line moves."""
    lines = plain_lines(text)
    content = [n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    if len(content) > 1 and lines[content[0]].startswith(_FENCE) and lines[content[-1]] == _FENCE:
        lines[content.pop(0)] = lines[content.pop()] = ""
    while content and _DOCUMENT_MARK.fullmatch(lines[content[-1]]):
        lines[content.pop()] = ""
    # Where some lines are indented by spaces, the depth of a tab depends on the editor.
    is_mixed = any(lines[n].startswith(" ") for n in content)
    return "\n".join(_tidy_line(line, is_mixed) for line in lines)


def _tidy_line(line: str, keep_indent: bool) -> str:
    body = line.lstrip()
    indent = line.removesuffix(body)
    if not keep_indent or body.startswith("#"):
        indent = indent.expandtabs(4)
    return indent + _TOKEN.sub(_tidy_token, _BULLET.sub(r"\1-", body))


def _tidy_token(token: re.Match[str]) -> str:
    if token["lead"] is None:
        return token["comment"] or " "
    lead = token["lead"].replace("\t", " ")
    if token["number"]:
        return f"{lead}-{token['number']}"
    if token["single"]:
        return lead + token["single"]
    if token["curly_single"] is not None:
        return lead + _literal(token["curly_single"])
    if token["curly_double"] is not None:
        return lead + _literal(token["curly_double"])
    text = token["double"]
    is_typed_path = "\\" in _WRITTEN_ESCAPE.sub("", text) and _PATH.fullmatch(text)
    return lead + (_literal(text) if is_typed_path else f'"{text}"')


def _literal(text: str) -> str:
    """In single quotes, between which a backslash is only a backslash."""
    return "'" + text.replace("'", "''") + "'"
