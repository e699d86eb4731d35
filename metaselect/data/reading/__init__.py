"""Reading files. The content decides the format, not the name."""

import gzip
import io
import re
import zlib
from pathlib import Path

import chardet
import pandas as pd
import pyarrow as pa

from metaselect import limits
from metaselect.data.reading.arff import read_arff
from metaselect.data.reading.delimited import read_delimited
from metaselect.data.reading.sheet import Options, Sheet
from metaselect.data.reading.workbook import read_workbook
from metaselect.data.table import check_size
from metaselect.errors import InputError, describe

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def read_file(path: Path, options: Options) -> Sheet:
    data = _read_bytes(path)
    if data.startswith(b"PAR1"):
        return _read_parquet(data)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, options)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old .xls or a password-protected workbook. Save it as plain .xlsx or CSV.")
    text = decode(data)
    if not text.strip():
        raise InputError("The file is empty.")
    if re.match(r"(?:\s*+%[^\n]*+)*+\s*@(?:relation|attribute)\b", text, re.IGNORECASE):
        return read_arff(text, is_keel=".dat" in path.suffixes)
    return read_delimited(text, options)


def decode(data: bytes) -> str:
    if not data:
        return ""
    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data))["encoding"]
    try:
        return data.decode(encoding or "")
    except (UnicodeDecodeError, LookupError) as error:
        raise InputError(
            "This is not text in UTF-8, UTF-16 or Windows-1252, or it is cut off. Save it as UTF-8 CSV."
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
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame: pd.DataFrame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is cut off or damaged ({describe(error)}).") from error
    return Sheet.of(frame.reset_index() if any(frame.index.names) else frame)


def read_openml(identifier: str) -> Sheet:
    from sklearn.datasets import fetch_openml

    if not identifier.isdecimal():
        raise InputError("Give the data set's number, as in openml:61.")
    try:
        found = fetch_openml(data_id=int(identifier), as_frame=True, n_retries=1)
    except (OSError, ValueError) as error:
        raise InputError(f"OpenML did not deliver the data set ({describe(error)}).") from error
    return Sheet.of(found.frame, target=found.target_names[0] if len(found.target_names) == 1 else None)
