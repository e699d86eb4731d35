"""Finished work on disk: one append-only file of checksummed JSON lines per data digest.

Appending needs no lock, so runs can share the folder, and a torn or damaged line is simply not believed.
"""

import json
import zlib
from pathlib import Path
from typing import Any

from metaselect.errors import writing


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _file(self, digest: str) -> Path:
        return self.folder / f"{digest[:32]}.jsonl"

    def read(self, digest: str) -> dict[str, Any]:
        """Every intact value stored for this data, by key."""
        try:
            lines = self._file(digest).read_bytes().split(b"\n")
        except OSError:
            return {}
        entries = (line.partition(b" ") for line in lines)
        return dict(
            json.loads(entry) for checksum, _, entry in entries if entry and checksum == _checksum(digest, entry)
        )

    def write(self, digest: str, values: dict[str, Any]) -> None:
        entries = [json.dumps(item).encode() for item in values.items()]
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._file(digest).open("ab") as file:
                # Each line starts with its break, so that a torn one cannot swallow the next.
                file.write(b"".join(b"\n" + _checksum(digest, entry) + b" " + entry for entry in entries))


def _checksum(digest: str, entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(digest.encode() + entry)
