"""Saved models: a zip file with a manifest and the estimator in skops' format, which runs no code when it is opened."""

import json
import os
import platform
import zipfile
from collections.abc import Iterable, Mapping
from importlib import import_module, metadata
from io import BytesIO
from pathlib import Path
from typing import Any

lazy from skops import io

from metaselect import __version__, limits
from metaselect.data.stored import MANIFEST, replacing
from metaselect.errors import InputError, describe, listing
from metaselect.execution.libraries import Libraries, installed_version

FORMAT = 1
MODEL = "model.skops"
MODEL_MODULES = (
    *(f"metaselect.data.{name}" for name in ("columns.fields", "encoding", "expansion", "schema", "terms")),
    *(f"metaselect.evaluation.{name}" for name in ("bag_trial", "blending", "calibration", "cases")),
    *("metaselect.estimators.bag", "metaselect.estimators.blend", "metaselect.registry.bases", "metaselect_plugins."),
    *("sklearn._loss.", "sklearn.ensemble.", "sklearn.neural_network.", "sklearn.tree."),
)
"""The classes that these define make up the built-in classifiers, so they are trusted beside skops' own list."""
STABLE = ("builtins", "metaselect", "metaselect_plugins", "numpy", "scipy")
"""What is stored of these does not depend on their versions."""


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """The file is replaced only when the new one is whole."""
    try:
        payload = io.dumps(model)
    except Exception as error:
        raise InputError(f"A member of this blend cannot be saved without pickle ({describe(error)}).") from error
    limits.MODEL_BYTES.check(_unpacked_size(payload), "The model")
    manifest = {
        "format": FORMAT,
        "kind": "model",
        "members": dict(model.blend_.weights),
        "needs": _needed_libraries(model),
        "versions": {"metaselect": __version__, "python": platform.python_version(), **Libraries().core},
    }
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        archive.writestr(MODEL, payload)


def load_model(path: str | os.PathLike[str], trust: Iterable[str] = ()) -> Any:
    """Open a model that `save` or `metaselect recommend --save` wrote.

    Parameters
    ----------
    path : path
    trust : list of str
        The full names of other packages' classes that the model may hold. The error for any other names it.

    Returns
    -------
    BlendClassifier or BagClassifier
    """
    _check_libraries(read_manifest(path), path)
    try:
        with zipfile.ZipFile(path) as archive:
            payload = archive.read(MODEL)
        limits.MODEL_BYTES.check(_unpacked_size(payload), str(path))
        names, trusted = io.get_untrusted_types(data=payload), {trust} if isinstance(trust, str) else set(trust)
        foreign = [name for name in names if name not in trusted and not _is_model_class(name)]
        model = None if foreign else io.loads(payload, trusted=names)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} cannot be opened ({describe(error)}). It may be damaged.") from error
    if foreign:
        raise InputError(
            f"{path} holds {listing(foreign)}, which opening it would run. If you trust its source, "
            f"pass --trust {','.join(foreign)}, or `trust` in Python."
        )
    return model


def _unpacked_size(archive: bytes | str | os.PathLike[str]) -> int:
    """skops' format is a zip file too."""
    with zipfile.ZipFile(BytesIO(archive) if isinstance(archive, bytes) else archive) as opened:
        return sum(part.file_size for part in opened.infolist())


def read_manifest(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        limits.MODEL_BYTES.check(_unpacked_size(path), str(path))
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
        version, _ = manifest["format"], dict(manifest["needs"])
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a saved model, or it is cut off. `recommend --save` writes one.") from error
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{path} has format {version}, and this release reads up to {FORMAT}. Upgrade metaselect.")
    return manifest


def _is_model_class(name: str) -> bool:
    """A name that such a module only imports does not count."""
    module, _, attribute = name.rpartition(".")
    if not module.startswith(MODEL_MODULES):
        return False
    found = getattr(import_module(module), attribute, None)
    return isinstance(found, type) and found.__module__ == module


def _needed_libraries(model: Any) -> dict[str, str]:
    """Those whose own objects are among the members, with their versions."""
    modules = set()
    for member in model.members_.values():
        fitted = getattr(member, "estimator_", member)
        parts = [member, fitted, *getattr(fitted, "__dict__", {}).values()]
        parts += [item for part in parts if isinstance(part, list) for item in part]
        modules |= {type(part).__module__.partition(".")[0] for part in parts}
    owners = metadata.packages_distributions() if modules - set(STABLE) else {}
    return {name: installed_version(name) for each in sorted(modules - set(STABLE)) for name in owners.get(each, ())}


def _check_libraries(manifest: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """A library may change what it stores from one minor version to the next, and would then predict wrongly."""
    for name, needed in manifest["needs"].items():
        if (found := installed_version(name)).split(".")[:2] != str(needed).split(".")[:2]:
            have = f"{found} is installed" if found else "it is not installed"
            raise InputError(
                f"{path} needs {name} {needed}, but {have}. Install that version, or train the model again."
            )
