"""Errors whose message is meant for a person: one line with the cause and the next step.

A command prints the message, and a service sends it with the matching gRPC status.
"""


class BooksideError(Exception):
    """Something that the operator must put right. FAILED_PRECONDITION."""


class InvalidInputError(BooksideError):
    """The request can never succeed as it is. INVALID_ARGUMENT."""


class NotFoundError(BooksideError):
    """What the request names does not exist. NOT_FOUND."""


class UnavailableError(BooksideError):
    """Something that the request needs is down, and may come back. UNAVAILABLE."""


class StorageError(UnavailableError):
    """A disk is full or a file is damaged. The message holds no path, so anyone may read it."""


class OverloadedError(BooksideError):
    """A queue is full. RESOURCE_EXHAUSTED."""
