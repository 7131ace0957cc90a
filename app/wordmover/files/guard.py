"""Keeping a spreadsheet from running a cell of a CSV file: an apostrophe in front makes it a text."""

import re

# No cell needs a guard unless it starts with one of these.
OPENINGS = frozenset("=+-@\t\r' ")
_NUMBER = r"(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?%?\Z"
# A sign in quotes, as in '-' or '@anna', is the writer's own apostrophe.
_LOOKS_LIKE_FORMULA = re.compile(rf"(?!'[=+@-]+\w*'(?!\w))'*(?:[=@\t\r]|[+-](?!{_NUMBER}))")
_OPENING = re.compile(r'[\s"]*+([=+@-])')
# A function, a DDE call, or a cell of another sheet or file.
_CALL = re.compile(r"""[A-Za-z_][\d.]{0,9}\(|[A-Z]{2}\s++\(|\w\s++\(\s*+"|\|[^|!]*+!|[!#]\$?[A-Za-z]{1,3}\$?\d""")


def escaped(text: str) -> str:
    """For any cell that a spreadsheet would take for a formula. Such a cell that had an apostrophe gets another."""
    return f"'{text}" if _LOOKS_LIKE_FORMULA.match(text) or (text[:1] == " " and can_run(text)) else text


def unescaped(text: str) -> str:
    if not text.startswith("'"):
        return text
    return text[1:] if _LOOKS_LIKE_FORMULA.match(text) or (text[1:2] == " " and can_run(text[1:])) else text


def can_run(text: str) -> bool:
    """Unlike a bullet, a mention or a telephone number, which a spreadsheet can only misread."""
    opening = _OPENING.match(text)
    return bool(opening and (opening[1] == "=" or _CALL.search(text)))


def disarmed(text: str) -> str:
    """For a cell that came from a CSV file, and goes back into one."""
    return f"'{text}" if can_run(text) else text
