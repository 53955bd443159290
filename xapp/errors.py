"""The one error that users see without a traceback."""


class InputError(ValueError):
    """A file, setting or request that cannot be used. The message names the cause and, where known, the remedy."""
