"""Weka's ARFF (dense, sparse and relational) and KEEL's dialect of it, cut into words as Weka cuts them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
lazy from scipy.sparse import coo_array

from metaselect import limits
from metaselect.data.reading.grid import to_columns
from metaselect.data.reading.layout import Row
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError

NUMERIC = ("numeric", "real", "integer")

# Commas and white space both part words, and a comment runs to the end of its line.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|[^\s,{}%'"]+|['"]""")
_SPECIAL = re.compile(r"""['"{}%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass
class _Attribute:
    name: str
    kind: str
    """'numeric', 'nominal', 'string', 'date' or 'relational'."""
    details: list[str]
    """The values of a nominal attribute, or the format of a date."""
    members: list[_Attribute] = field(default_factory=list)


def is_arff(text: str) -> bool:
    return re.match(r"(?:\s*+%[^\n\r]*+)*+\s*@(?:relation|attribute)\b", text, re.IGNORECASE) is not None


def read_arff(text: str, is_keel: bool = False) -> Sheet:
    numbered = enumerate(re.split(r"\r\n?|\n", text), start=1)
    attributes, roles = _read_header(numbered)
    is_keel = is_keel or bool(roles)
    body = [(number, line) for number, line in numbered if line.strip()[:1] not in ("", "%")]
    if not body:
        raise InputError("The file has a header but no rows.")
    notes = []
    if any(re.search(r"\S\s*,?\s*\{[\d.eE+\s-]+\}\s*(?:%.*)?$", line) for _, line in body if "{" in line):
        notes.append("The weights of the rows are not used.")
    facts: dict[str, Any] = {"decimal": ".", "date_order": _date_order(attributes), "notes": notes}

    if any(each.members for each in attributes):
        facts["bag"], rows = attributes[0].name, _members(_rows(body, attributes), attributes)
        attributes = [member for each in attributes for member in each.members or [each]]
    elif all(line.lstrip().startswith("{") for _, line in body):
        return _sparse_sheet(body, attributes, facts)
    else:
        rows, facts["may_be_cut"] = _rows(body, attributes), not text.endswith(("\n", "\r"))
    limits.check_size(len(body), len(attributes))
    [(columns, lines)] = to_columns(rows, len(attributes))
    # KEEL's files often declare too few values, and use only the attributes that they list as inputs and outputs.
    used = {*roles["@input"], *roles.get("@output", [attributes[-1].name])} if "@input" in roles else None
    kept = [j for j, each in enumerate(attributes) if used is None or each.name in used]
    arrays = [_declared(columns[j], attributes[j], lines, is_strict=not is_keel) for j in kept]
    target = next(iter(roles.get("@output", [])), None)
    return Sheet([attributes[j].name for j in kept], dict(enumerate(arrays)), lines, target=target, **facts)


def _tokens(line: str, number: int) -> list[str]:
    """A line's words. They keep their quotes, so that a quoted brace is no brace."""
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise InputError(f"Line {number} leaves a quote open. The file may be cut off.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _read_header(numbered: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """The attributes, and the names that KEEL's @inputs and @outputs list."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    current = attributes
    for number, line in numbered:
        if not re.match(r"(?i)\s*@(?!relation)", line):
            continue
        keyword, *words = _tokens(line, number)
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data":
            return attributes, roles
        if keyword == "@attribute":
            current.append(_attribute(words, number))
            current = current[-1].members if current[-1].kind == "relational" else current
        elif keyword == "@end":
            current = attributes
        elif keyword in ("@input", "@output"):
            roles[keyword] = [_unquoted(word) for word in words]
    raise InputError("The file has no @data line. It may be cut off.")


def _attribute(words: list[str], number: int) -> _Attribute:
    kind = re.sub(r"\[.*", "", words[1].lower()) if len(words) > 1 else ""  # KEEL adds a range, as in real[0, 1].
    kind = "numeric" if kind in NUMERIC else "nominal" if kind == "{" else kind
    if kind not in ("numeric", "nominal", "string", "date", "relational"):
        raise InputError(f"The attribute in line {number} has no known type. A name with spaces needs quotes.")
    return _Attribute(_unquoted(words[0]), kind, [_unquoted(word) for word in words[2:] if word != "}"])


def _date_order(attributes: list[_Attribute]) -> str | None:
    formats = "".join(text for each in attributes if each.kind == "date" for text in each.details)
    return {"d": "dmy", "M": "mdy"}.get(formats[:1])


def _rows(body: list[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[Row]:
    for number, line in body:
        if not _SPECIAL.search(line):
            cells = line.split(",")  # This is quicker, and allows the spaces that KEEL leaves unquoted.
            yield number, cells if len(cells) == len(attributes) else line.replace(",", " ").split()
        elif (tokens := _tokens(line, number))[:1] == ["{"]:
            given = _sparse_cells(tokens, len(attributes), number)
            yield number, [given.get(j, _omitted(each)) for j, each in enumerate(attributes)]
        else:
            without_weight = tokens[:-3] if tokens[-3:-2] == ["{"] else tokens
            yield number, [_unquoted(token) for token in without_weight]


def _members(bags: Iterator[Row], attributes: list[_Attribute]) -> Iterator[Row]:
    """A row for each member, with its bag's own cells repeated."""
    place = next(j for j, each in enumerate(attributes) if each.members)
    for number, cells in bags:
        if len(cells) != len(attributes):
            raise InputError(f"Line {number} has {len(cells)} cells for {len(attributes)} attributes.")
        lines = [(number, line) for line in cells[place].split("\n") if line.strip()]
        for _, member in _rows(lines, attributes[place].members):
            yield number, [*cells[:place], *member, *cells[place + 1 :]]


def _sparse_cells(tokens: list[str], width: int, number: int) -> dict[int, str]:
    pairs = tokens[1 : tokens.index("}")] if "}" in tokens else [""]
    if len(pairs) % 2 or not all(index.isdecimal() and int(index) < width for index in pairs[::2]):
        raise InputError(f"Line {number} is no sparse row of the form {{index value, ...}}. The file may be cut off.")
    return {int(index): _unquoted(value) for index, value in zip(pairs[::2], pairs[1::2], strict=True)}


def _omitted(attribute: _Attribute) -> str:
    """What a sparse row means by leaving an attribute out."""
    return "0" if attribute.kind == "numeric" else attribute.details[0] if attribute.kind == "nominal" else ""


def _sparse_sheet(body: list[tuple[int, str]], attributes: list[_Attribute], facts: dict[str, Any]) -> Sheet:
    """The numeric attributes stay sparse."""
    others = {j: [_omitted(each)] * len(body) for j, each in enumerate(attributes) if each.kind != "numeric"}
    limits.check_size(len(body), len(attributes), is_sparse=True)
    limits.check_size(len(body), len(others))
    rows, columns, values = [], [], []
    for row, (number, line) in enumerate(body):
        for j, text in _sparse_cells(_tokens(line, number), len(attributes), number).items():
            if j in others:
                others[j][row] = text
                continue
            try:
                values.append(np.nan if text == "?" else float(text))
            except ValueError:
                raise InputError(f"In line {number}, {attributes[j].name!r} is not a number.") from None
            rows.append(row)
            columns.append(j)
    matrix = coo_array((values, (rows, columns)), (len(body), len(attributes)), dtype=np.float64).tocsc()
    numeric, lines = [j for j in range(len(attributes)) if j not in others], np.array([number for number, _ in body])
    arrays = {j: _declared(pa.array(cells), attributes[j], lines, is_strict=True) for j, cells in others.items()}
    return Sheet([each.name for each in attributes], arrays, lines, matrix[:, numeric], **facts)


def _declared(cells: pa.Array, attribute: _Attribute, lines: Any, is_strict: bool) -> pa.Array:
    """A nominal attribute becomes a dictionary array, which marks it as a category whatever its values look like."""
    if attribute.kind != "nominal":
        return cells
    coded, allowed = cells.dictionary_encode(), {"?", "", *attribute.details}
    for code, value in enumerate(coded.dictionary.to_pylist() if is_strict else ()):
        if value not in allowed and not set(value.split()) <= allowed:
            line = lines[np.argmax(coded.indices.to_numpy() == code)]
            raise InputError(f"Line {line} has a value that {attribute.name!r} does not declare. It may be cut off.")
    return coded
