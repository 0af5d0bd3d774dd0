"""Keeps names from running as formulas when a table is opened in a spreadsheet."""


def as_text(name: str) -> str:
    """A leading apostrophe stops a formula. It is itself escaped, so that `from_text` undoes it."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "'", "\t", "\r")) else name


def from_text(cell: str) -> str:
    return cell.removeprefix("'")
