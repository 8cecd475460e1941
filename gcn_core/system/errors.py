"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, setting or request that cannot be used.

    The message is complete plain text: where the fault is, its cause, and what to do about it.
    The command line prints it and exits with 2; the dashboard shows it and keeps its state.
    """


class CodeError(InputError):
    """The user's own code raised. No other setting will get around that."""
