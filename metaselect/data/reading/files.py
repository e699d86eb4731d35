"""Reading a file. The content decides the format, not the name."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import chardet
import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from metaselect import limits
from metaselect.data.columns.cells import tidy
from metaselect.data.options import Options
from metaselect.data.reading.arff import is_arff, read_arff
from metaselect.data.reading.delimited import Extent, read_delimited
from metaselect.data.reading.grid import PIECE_CELLS
from metaselect.data.reading.workbook import read_workbook
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, describe

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"]
JUDGED_LINES, BLOCK_CHARACTERS = 10_000, 4_000_000
BYTE_ORDER_MARK = "\N{BYTE ORDER MARK}"
ODDS: dict[str | None, float] = {"Windows-1252": 2}
"""It is by far the commonest code page, and a few of its words, such as España, fit Windows-1250 about as well."""
NO_EVIDENCE = 0.003
"""The confidence that a lone sign, such as £, gets in any code page."""


def read_file(path: Path, options: Options) -> Sheet:
    [sheet] = read_sheets(path, options)
    return sheet


def read_sheets(path: Path, options: Options, in_pieces: bool = False) -> Iterator[Sheet]:
    """The file as one sheet, or in pieces of a bounded size if it is delimited text or Parquet."""
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(path.open("rb"))
            file = file if file.seekable() else io.BytesIO(file.read(limits.FILE_BYTES.most + 1))
            if _start(file).startswith(b"\x1f\x8b"):
                file = stack.enter_context(gzip.open(file))
            for sheet in _read_by_content(file, options, ".dat" in path.suffixes, in_pieces):
                yield replace(sheet, headers=[tidy(header) for header in sheet.headers], is_file=True)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError("The gzip file is cut off or damaged. Copy or download it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror}.") from error


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    return start


def _check_size(file: BinaryIO) -> None:
    """Seeking measures a packed file without keeping it."""
    file.seek(limits.FILE_BYTES.most)
    limits.FILE_BYTES.check(limits.FILE_BYTES.most + len(file.read(1)), "The file")
    file.seek(0)


def _read_by_content(file: BinaryIO, options: Options, is_keel: bool, in_pieces: bool) -> Iterator[Sheet]:
    if not in_pieces:
        _check_size(file)
    start = _start(file)
    if start == b"PAR1":
        yield from _read_parquet(file, in_pieces)
    elif start == b"PK\x03\x04":
        _check_size(file)
        yield read_workbook(file.read(), options)
    elif start == b"\xd0\xcf\x11\xe0":
        raise InputError("This is an old .xls or a password-protected workbook. Save it as plain .xlsx or CSV.")
    else:
        encoding = options.encoding or guess_encoding(file)
        is_told = options.encoding or encoding.lower().startswith(("utf", "ascii"))
        notes = [] if is_told else [f"Read the text as {encoding} (override: encoding)."]
        with _decoding(encoding):
            for sheet in _read_text(io.TextIOWrapper(file, encoding, newline=""), options, is_keel, in_pieces):
                yield replace(sheet, notes=[*notes, *sheet.notes])


def _read_text(text: TextIO, options: Options, is_keel: bool, in_pieces: bool) -> Iterator[Sheet]:
    """A first pass finds any fault of the encoding before a row is used."""
    head = _rewound(text).read(BLOCK_CHARACTERS)
    breaks, characters, last, is_blank = 0, 0, "", True
    for block in chain([head], iter(partial(text.read, BLOCK_CHARACTERS), "")):
        breaks, characters, last = breaks + block.count("\n"), characters + len(block), block[-1:]
        is_blank = is_blank and not block.strip()
    if is_blank:
        raise InputError("The file is empty.")
    if is_arff(head):
        limits.FILE_BYTES.check(characters, "The file")
        yield read_arff(_rewound(text).read(), is_keel)
    else:
        yield from read_delimited(_rewound(text), Extent(breaks, last), options, in_pieces)


def _rewound(text: TextIO) -> TextIO:
    text.seek(0)
    if text.read(1) != BYTE_ORDER_MARK:
        text.seek(0)
    return text


def guess_encoding(file: BinaryIO) -> str:
    """chardet is shown each word that is not ASCII once. Digits and repeated labels would drown the evidence."""
    lines = islice((line for line in file if not line.isascii()), JUDGED_LINES)
    words = dict.fromkeys(word for line in lines for word in re.split(rb"[,;\"\s]", line) if not word.isascii())
    guesses = chardet.detect_all(b" ".join(words), ignore_threshold=True, include_encodings=ENCODINGS)
    best = max(guesses, key=lambda each: each["confidence"] * ODDS.get(each["encoding"], 1))
    return best["encoding"] if best["encoding"] and best["confidence"] > NO_EVIDENCE else "Windows-1252"


def decode(data: bytes) -> str:
    encoding = guess_encoding(io.BytesIO(data))
    with _decoding(encoding):
        return data.decode(encoding).removeprefix(BYTE_ORDER_MARK)


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError as error:
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, cp1252, cp1250 or gbk.") from error
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"This is not text in {encoding}, or it is cut off. Set 'encoding', or save it as UTF-8 CSV."
        ) from error


def _read_parquet(source: BinaryIO, in_pieces: bool) -> Iterator[Sheet]:
    try:
        file = ParquetFile(source, pre_buffer=False)
        rows, columns = file.metadata.num_rows, file.metadata.num_columns
        limits.check_size(0 if in_pieces else rows, columns)
        pieces = max(1, rows * columns // PIECE_CELLS) if in_pieces else 1
        tables = map(pa.table, file.iter_batches(-(-rows // pieces))) if pieces > 1 else [file.read()]
        done = 0
        for table in tables:
            # pandas stores its index last, where it would be taken for the target.
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            names = table.column_names
            sheet = Sheet.of(table.select(sorted(range(len(names)), key=lambda j: names[j] not in index)))
            yield replace(sheet, lines=sheet.lines + done)
            done += len(sheet)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is cut off or damaged ({describe(error)}).") from error
