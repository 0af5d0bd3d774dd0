"""The colours by which WGCNA's readers know modules. colours.txt has their names and RGB values."""

from importlib.resources import files

_RGB = dict(map(str.split, files(__package__).joinpath("colours.txt").read_text().splitlines()))
_NONE, *_NAMES = _RGB


def colour(module: int) -> str:
    """Grey is for genes outside all modules. Past the last colour they repeat, with a number."""
    if not module:
        return _NONE
    turn, position = divmod(module - 1, len(_NAMES))
    return f"{_NAMES[position]}.{turn}" if turn else _NAMES[position]


def rgb(module: int) -> str:
    return _RGB[colour(module).partition(".")[0]]
