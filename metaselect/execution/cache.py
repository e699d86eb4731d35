"""Finished records on disk: one append-only file of checksummed JSON lines for each digest of data.

Appending needs no lock, so runs can share the folder. A line that was torn by a kill, or damaged later, fails its
checksum and is computed again.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from metaselect.errors import writing
from metaselect.execution.fingerprint import Fingerprints
from metaselect.execution.task import Record, Task


class Cache:
    def __init__(self, folder: Path, fingerprints: Fingerprints) -> None:
        self.folder, self._fingerprints = folder, fingerprints

    def _file(self, digest: str) -> Path:
        return self.folder / f"{digest[:32]}.jsonl"

    def _keys(self, task: Task[Any], choices: Sequence[Any]) -> list[str]:
        of_task = self._fingerprints.key(task.work.__name__, task.settings)
        return [self._fingerprints.key(of_task, choice) for choice in choices]

    def read(self, task: Task[Any]) -> list[Record | None]:
        """The intact record of each of a task's choices, or None."""
        digest, keys = task.digest, self._keys(task, task.choices)
        try:
            lines = self._file(digest).read_bytes().split(b"\n")
        except OSError:
            lines = []
        found: dict[str, Record | None] = dict.fromkeys(keys)
        for line in lines:
            checksum, _, entry = line.partition(b" ")
            key, _, text = entry.partition(b" ")
            if (name := key.decode("latin-1")) in found and checksum == _checksum(digest, entry):
                found[name] = json.loads(text, object_hook=_decoded)
        return [found[key] for key in keys]

    def write(self, task: Task[Any], finished: Sequence[tuple[Any, Record]]) -> None:
        """`finished` pairs some of a task's choices with their records."""
        digest, keys = task.digest, self._keys(task, [choice for choice, _ in finished])
        records = {key: record for key, (_, record) in zip(keys, finished, strict=True)}
        entries = [f"{key} {json.dumps(record, default=_encoded)}".encode() for key, record in records.items()]
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._file(digest).open("ab") as file:
                # Each line starts with its break, so that a torn one cannot swallow the next.
                file.write(b"".join(b"\n" + _checksum(digest, entry) + b" " + entry for entry in entries))


def _checksum(digest: str, entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry, zlib.crc32(digest.encode()))


def _encoded(value: Record | np.ndarray | np.generic) -> Any:
    if isinstance(value, Record):
        return {"(record)": type(value).__name__, **vars(value)}
    if isinstance(value, np.ndarray):
        return {"(array)": base64.b64encode(value.tobytes()).decode(), "dtype": value.dtype.str, "shape": value.shape}
    return value.item()


def _decoded(fields: dict[str, Any]) -> Any:
    if "(record)" in fields:
        return Record.types[fields.pop("(record)")](**fields)
    if "(array)" in fields:
        return np.frombuffer(base64.b64decode(fields["(array)"]), fields["dtype"]).reshape(fields["shape"])
    return fields
