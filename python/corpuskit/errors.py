"""Exception types and parameter validation. A message states the failure and its remedy."""

import errno
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import cast

_REMEDIES: dict[int | None, str] = {
    errno.ENOENT: "check the path",
    errno.EACCES: "check its permissions",
    errno.EISDIR: "expected a file",
    errno.ENOSPC: "free disk space, or set {0} and {1} to paths on another disk",
}


class CorpuskitError(Exception):
    """The base class of all corpuskit errors.

    With `parameters` or `values`, the first argument is a `str.format` template: `{0}`, `{1}`, ...
    are the names of the parameters, and the named fields are the values.
    """

    def __init__(
        self,
        *arguments: object,
        parameters: tuple[str, ...] = (),
        values: Mapping[str, object] | None = None,
    ) -> None:
        self.parameters, self.values = parameters, dict(values or {})
        self.template = str(arguments[0]) if parameters or values else None
        super().__init__(*(arguments if self.template is None else [self.format_message()]))

    def format_message(self, format_parameter: Callable[[str], str] = str) -> str:
        """Return the message, with each parameter name formatted by `format_parameter`."""
        if self.template is None:
            return str(self)
        return self.template.format(*map(format_parameter, self.parameters), **self.values)


class InputError(CorpuskitError, ValueError):
    """The input data is invalid. The command exits with status 1."""


class OptionError(CorpuskitError, ValueError):
    """An option is invalid. The command exits with status 2."""


class FileError(InputError, OSError):
    """A file operation failed. The arguments are `(errno, reason, path)`."""

    def __init__(self, error_number: int | None, reason: str | None, path: object) -> None:
        super().__init__(error_number, reason, path)
        self.errno, self.strerror, self.filename = error_number, reason, path

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a constructor call; Dask's default reducer cannot allocate this class."""
        return FileError, (self.errno, self.strerror, self.filename)

    def __str__(self) -> str:
        """Return the message with Python parameter names."""
        return self.format_message()

    def format_message(self, format_parameter: Callable[[str], str] = str) -> str:
        """Return the path, the reason and the remedy."""
        prefix = "" if self.filename is None else f"{self.filename}: "
        remedy = f"; {_REMEDIES[self.errno]}" if self.errno in _REMEDIES else ""
        remedy = remedy.format(format_parameter("output"), format_parameter("tmp"))
        return f"{prefix}{self.strerror}{remedy}"


class CorpuskitWarning(UserWarning):
    """A condition that may affect the result, but does not prevent computing it."""


def validate_option(
    condition: bool,
    template: str,
    *,
    parameters: tuple[str, ...] = (),
    values: Mapping[str, object] | None = None,
) -> None:
    """Raise `OptionError` unless `condition` is true."""
    if not condition:
        raise OptionError(template, parameters=parameters, values=values)


def validate_integer(name: str, value: object, *, minimum: int, maximum: int | None = None) -> None:
    """Raise `OptionError` unless the parameter `name` is an integer in the inclusive range."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    integer = int(cast(Integral, value)) if is_integer else minimum - 1
    expected = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
    validate_option(
        minimum <= integer and (maximum is None or integer <= maximum),
        "{0} must be an integer {expected}, got {value!r}",
        parameters=(name,),
        values={"expected": expected, "value": value},
    )


_parameter_formatters: list[Callable[[str], str]] = [str]


@contextmanager
def use_parameter_formatter(format_parameter: Callable[[str], str]) -> Iterator[None]:
    """Set the formatter of parameter names in warnings and log messages, for all threads."""
    _parameter_formatters.append(format_parameter)
    try:
        yield
    finally:
        _parameter_formatters.pop()


def format_template(
    template: str, parameters: tuple[str, ...], values: Mapping[str, object] | None
) -> str:
    """Format a message as `CorpuskitError` does, with the active parameter formatter."""
    error = CorpuskitError(template, parameters=parameters, values=values)
    return error.format_message(_parameter_formatters[-1])


def emit_warning(
    template: str, *, parameters: tuple[str, ...] = (), values: Mapping[str, object] | None = None
) -> None:
    """Issue a `CorpuskitWarning`, which the CLI prints as one line."""
    warnings.warn(format_template(template, parameters, values), CorpuskitWarning, stacklevel=3)
