"""What the package raises and warns of."""


class Error(Exception):
    """A trace cannot be read, or a query failed while it ran."""


class UsageError(Error, ValueError):
    """The SQL, a name or an option is wrong, whatever the trace holds."""


class TraceWarning(UserWarning):
    """The trace lost something, or a result leaves something out."""
