"""Reading a file. The content decides the format, not the name."""

import gzip
import io
import re
import zlib
from dataclasses import replace
from itertools import islice
from pathlib import Path

import chardet
import pyarrow as pa

from metaselect import limits
from metaselect.data.columns.cells import tidy
from metaselect.data.options import Options
from metaselect.data.reading.arff import is_arff, read_arff
from metaselect.data.reading.delimited import read_delimited
from metaselect.data.reading.workbook import read_workbook
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, describe

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"]
JUDGED_LINES = 10_000
ODDS: dict[str | None, float] = {"Windows-1252": 2}
"""It is by far the commonest code page, and a few of its words, such as España, fit Windows-1250 about as well."""
NO_EVIDENCE = 0.003
"""The confidence that a lone sign, such as £, gets in any code page."""


def read_file(path: Path, options: Options) -> Sheet:
    sheet = _read_by_content(_read_bytes(path), options, is_keel=".dat" in path.suffixes)
    return replace(sheet, headers=[tidy(header) for header in sheet.headers], is_file=True)


def _read_by_content(data: bytes, options: Options, is_keel: bool) -> Sheet:
    if data.startswith(b"PAR1"):
        return _read_parquet(data)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, options)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old .xls or a password-protected workbook. Save it as plain .xlsx or CSV.")
    encoding = options.encoding or guess_encoding(data)
    text = decode(data, encoding)
    if not text.strip():
        raise InputError("The file is empty.")
    sheet = read_arff(text, is_keel) if is_arff(text) else read_delimited(text, options)
    if options.encoding or encoding.lower().startswith(("utf", "ascii")):
        return sheet
    return replace(sheet, notes=[f"Read the text as {encoding} (override: encoding).", *sheet.notes])


def guess_encoding(data: bytes) -> str:
    """chardet is shown each word that is not ASCII once. Digits and repeated labels would drown the evidence."""
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), JUDGED_LINES)
    words = dict.fromkeys(word for line in lines for word in re.split(rb"[,;\"\s]", line) if not word.isascii())
    guesses = chardet.detect_all(b" ".join(words), ignore_threshold=True, include_encodings=ENCODINGS)
    best = max(guesses, key=lambda each: each["confidence"] * ODDS.get(each["encoding"], 1))
    return best["encoding"] if best["encoding"] and best["confidence"] > NO_EVIDENCE else "Windows-1252"


def decode(data: bytes, encoding: str | None = None) -> str:
    encoding = encoding or guess_encoding(data)
    try:
        return data.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
    except LookupError as error:
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, cp1252, cp1250 or gbk.") from error
    except UnicodeError as error:
        raise InputError(
            f"This is not text in {encoding}, or it is cut off. Set 'encoding', or save it as UTF-8 CSV."
        ) from error


def _read_bytes(path: Path) -> bytes:
    try:
        limits.FILE_BYTES.check(path.stat().st_size, "The file")
        data = path.read_bytes()
        return _unpack(data) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError("The gzip file is cut off or damaged. Copy or download it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror}.") from error


def _unpack(data: bytes) -> bytes:
    with gzip.open(io.BytesIO(data)) as stream:
        # Seeking measures the content without keeping it.
        limits.FILE_BYTES.check(stream.seek(limits.FILE_BYTES.most + 1), "The file")
    return gzip.decompress(data)


def _read_parquet(data: bytes) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(data))
        limits.check_size(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is cut off or damaged ({describe(error)}).") from error
    # pandas stores its index last, where it would be taken for the target.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index_first = sorted(range(table.num_columns), key=lambda j: table.column_names[j] not in index)
    return Sheet.of(table.select(index_first))
