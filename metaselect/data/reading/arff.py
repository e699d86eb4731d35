"""Weka's ARFF (dense, sparse and relational) and KEEL's dialect of it."""

import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa

from metaselect.arrays import Ints
from metaselect.data.reading.delimited import split_rows
from metaselect.data.reading.grid import to_columns
from metaselect.data.reading.sheet import Sheet
from metaselect.errors import InputError, describe

_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE | re.MULTILINE)


def read_arff(text: str, is_keel: bool) -> Sheet:
    text = re.sub(r"\r\n?", "\n", text)
    marker = re.search(r"(?im)^[ \t]*@data\b.*\n?", text)
    if marker is None:
        raise InputError("The file has no @data line. It may be cut off.")
    header, body = text[: marker.start()], text[marker.end() :]
    first = text.count("\n", 0, marker.end()) + 1
    lines = np.array([k for k, line in enumerate(body.split("\n"), first) if line.strip()[:1] not in ("", "%")])
    if not len(lines):
        raise InputError("The file has a header but no rows.")
    attributes = [(name.strip("'\""), kind.strip().lower()) for name, kind in _ATTRIBUTE.findall(header)]
    if is_keel or re.search(r"(?im)^\s*@(?:inputs?|outputs?)\b|\b(?:real|integer)\s*\[", header):
        return _read_keel(header, body, attributes, first)
    if any(kind.startswith("relational") for _, kind in attributes):
        return _read_relational(text, lines)
    return Sheet.of(read_frame(text), lines, may_be_cut=not text.endswith("\n"))


def read_frame(text: str) -> pd.DataFrame:
    """A dense or sparse ARFF file, with nominal attributes as `category` columns."""
    import arff

    # liac-arff knows no dates, and would cut the fractions off an attribute declared as integer.
    text = re.sub(r"(?im)^(\s*@attribute\s.*\s)date\b[^{}\n]*$", r"\1string", text)
    text = re.sub(r"(?im)^(\s*@attribute\s.*\s)integer\s*$", r"\1numeric", text)
    try:
        parsed = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"The ARFF file is cut off or malformed ({describe(error)}).") from error
    frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    return frame.astype({name: "category" for name, kind in parsed["attributes"] if isinstance(kind, list)})


def _read_keel(header: str, body: str, attributes: list[tuple[str, str]], first: int) -> Sheet:
    rows = enumerate(split_rows(body, ",", "'"), first)
    columns, lines = to_columns(((k, row) for k, row in rows if row and row[0][:1] != "%"), len(attributes))
    typed: list[pa.Array] = [
        column.dictionary_encode() if kind.startswith("{") else column
        for column, (_, kind) in zip(columns, attributes, strict=True)
    ]
    output = re.search(r"(?im)^\s*@outputs?\s+(.*\S)", header)
    names = [name for name, _ in attributes]
    return Sheet(names, typed, lines, target=output[1].strip("'\"") if output else None, decimal=".")


def _read_relational(text: str, lines: Ints) -> Sheet:
    """One row per member, with the bag's own attributes repeated. The first attribute names the bag."""
    from scipy.io import arff

    try:
        records, meta = arff.loadarff(io.StringIO(text))
    except (OSError, ValueError, IndexError, NotImplementedError, StopIteration) as error:
        raise InputError(f"The relational ARFF file is cut off or malformed ({describe(error)}).") from error
    sizes = [len(members) for members in records[meta.names()[meta.types().index("relational")]]]
    columns: dict[str, np.ndarray] = {}
    for name, kind in zip(meta.names(), meta.types(), strict=True):
        if kind == "relational":
            members = np.concatenate(records[name])
            columns |= {inner: members[inner] for inner in members.dtype.names or ()}
        else:
            columns[name] = np.repeat(records[name], sizes)
    frame = pd.DataFrame(
        {
            name: pd.Categorical(values.astype(str)) if values.dtype.kind == "S" else values
            for name, values in columns.items()
        }
    )
    return Sheet.of(frame, np.repeat(lines, sizes), bag=meta.names()[0])
