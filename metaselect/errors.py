"""The one exception that means "the input is at fault", and the wording that such messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Data, a spec or an option cannot be used. The message names the cause and the remedy."""


class WorkersLost(InputError):
    """The cluster of a run cannot go on, so no further item is worth trying."""


class MissingColumns(InputError):
    """A later table lacks columns that an earlier one had."""


class CellError(InputError):
    """An InputError that quotes a cell of the user's data."""

    def __init__(self, place: str, fault: str = "", remedy: str = "") -> None:
        super().__init__(" ".join(filter(None, (place, fault, remedy))))
        self.without_cell = f"{place} holds text that cannot be read with certainty. {remedy}"


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items and count the rest."""
    quoted = [repr(str(item)) for item in items]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = {name.casefold(): name for name in known}
    close = get_close_matches(wrong.casefold(), names, n=1)
    return f"Did you mean {names[close[0]]!r}?" if close else f"Choose from {listing(names.values(), 12)}."


def describe(error: BaseException) -> str:
    """An exception in one line, as results record it."""
    message = " ".join(str(error).split())
    return message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 row', '2,000 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turn a full disk or a missing folder into one clear message."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader, such as `head`, has had enough, and click then ends quietly.
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.") from error
