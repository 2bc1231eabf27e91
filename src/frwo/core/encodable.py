"""Text that quotes a file's name, made safe to write."""


def encodable(text: str) -> str:
    r"""Escape whatever UTF-8 cannot hold. A file's name that is not valid UTF-8 has such parts.

    >>> print(encodable("caf\udce9.csv"), encodable("café.csv"))
    caf\udce9.csv café.csv
    """
    return text.encode(errors="backslashreplace").decode()
