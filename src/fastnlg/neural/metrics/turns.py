"""`turn_separator`, for conversations in files where a segment is one line."""

from urllib.parse import quote


def shown_separator(separator: str | None) -> str | None:
    """Quoted, as the usual "|||" would part a signature."""
    return separator and quote(separator)


def turn_a_line(text: str, separator: str | None) -> str:
    return "\n".join(map(str.strip, text.split(separator))) if separator else text
