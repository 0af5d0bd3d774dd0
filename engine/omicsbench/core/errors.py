"""Errors beside omicsgraph's `InputError`."""


class RayError(RuntimeError):
    """Ray itself failed, as opposed to a trial."""
