"""The address of a tracking store, and the upkeep of the one in an output folder."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

lazy from sqlalchemy.engine import URL, make_url

from metaselect.errors import InputError

_QUERY = re.compile(r"\?(?=[\w.-]+=)")


def local_uri(database: Path) -> str:
    """SQLAlchemy 2.1 decodes %20 in a path and 2.0 does not, so it is left to spell the address itself."""
    uri = URL.create("sqlite", database=database.as_posix()).render_as_string()
    if make_url(uri).database != database.as_posix():
        raise InputError(f"This SQLAlchemy cannot open a database in {database.parent}. Leave '?' out of the name.")
    return uri


def publish(draft: Path, database: Path) -> None:
    """Give a finished database its name, unless another process has been quicker."""
    try:
        os.link(draft, database)
    except FileExistsError:
        pass
    except OSError:  # FAT and exFAT have no hard links.
        if not database.exists():
            draft.rename(database)


def follow_move(database: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths to artifacts, and has no call to change them when their folder has moved."""
    here = artifacts.as_uri()
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        for (location,) in connection.execute("SELECT artifact_location FROM experiments").fetchall():
            earlier = re.fullmatch(rf"(file:.*/{artifacts.name})(?:/\d+)?", location or "")
            if earlier and earlier[1] != here:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    connection.execute(
                        f"UPDATE {table} SET {column} = :here || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"here": here, "old": earlier[1]},
                    )


def _split(uri: str) -> tuple[str, str, str]:
    """The address without secrets, its password and its query. A password may hold '/', '?' or '@'."""
    if uri.startswith(("sqlite:", "file:")) or "://" not in uri:
        return uri, "", ""
    address, *query = _QUERY.split(uri, maxsplit=1)
    scheme, _, rest = address.partition("://")
    credentials, _, host = rest.rpartition("@")
    if query and not credentials and "@" in query[0] and not re.fullmatch(r"[^:/]*(?::\d+)?(?:/.*)?", host):
        return f"{scheme}://{query[0].rpartition('@')[2].partition('?')[0]}", rest.partition(":")[2], query[0]
    return f"{scheme}://{host}", credentials.partition(":")[2] or credentials, "".join(query)


def public_part(uri: str) -> str:
    """The address without its credentials and its query."""
    return _split(uri)[0]


def without_secrets(text: str, uri: str) -> str:
    """Libraries quote an address whole, in pieces and in other spellings, so each piece of a secret is hidden."""
    address, password, query = _split(uri)
    secrets = [password, *(pair.partition("=")[2] or pair for pair in query.split("&"))]
    secrets += [os.environ.get(name, "") for name in ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")]
    spellings = {each for secret in secrets for each in (secret, unquote(secret), quote(unquote(secret), safe=""))}
    pieces = {piece for each in spellings for piece in (each, *re.split(r"[/?#@:]", each)) if piece}
    pattern = "|".join(map(re.escape, sorted(pieces, key=len, reverse=True)))
    hidden = text.replace(uri, address)
    return re.sub(rf"(?i)(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", "***", hidden) if pieces else hidden
