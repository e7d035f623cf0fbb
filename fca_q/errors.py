"""The exceptions that fca-q raises on purpose."""


class FcaQError(Exception):
    """A problem that the user can put right. The message says how."""


class InputError(FcaQError, ValueError):
    """A file, table or option cannot be used as it is."""


class LimitError(FcaQError, ValueError):
    """The job is past a stated limit."""
