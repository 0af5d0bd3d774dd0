"""Errors beside omicsbase's `InputError`."""


class RayError(RuntimeError):
    """Ray itself failed, as opposed to a trial."""


class LowMemoryError(RayError):
    """Ray killed workers because a machine ran low on memory."""
