"""The error that users see."""


class FaceveilError(Exception):
    """A problem that the user can mend. The commands print its message as one line, without a traceback."""
