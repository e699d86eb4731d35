"""YAML without its surprises, and with line numbers."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from metaselect import limits
from metaselect.data.reading.files import decode
from metaselect.errors import InputError

_SCALARS = {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9_]*)",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|\.inf)",
    "null": r"~|null|Null|NULL|",
    "merge": r"<<",
}
_TEXT_KEYS = {
    "name",
    "label",
    "family",
    "families",
    "datasets",
    "path",
    "aslib",
    "sheet",
    "missing",
    "encoding",
    "knowledge",
}
_COLUMN_KEYS = {"target", "group", "bag", "ignore", "keep", "categorical", "text"}
# Text copied from a web page has no-break spaces where YAML needs plain ones.
_PASTED_SPACES = re.compile(r"(?m)(?:^|[-:,])[ \xa0]+")
_HINTS = {
    "alias": "Put quotes around a value that starts with '*'.",
    "escape": "Write a Windows path with forward slashes or in single quotes.",
    "'\\t'": "Indent with spaces, not tabs.",
    "mapping values": "Check the indentation, and quote a value that contains ': '.",
    "constructor": "A spec is plain data and takes no '!' tags.",
}


class _Loader(yaml.SafeLoader):
    """Reads `no` and `010` as text and `1e-3` as a number, and refuses a repeated key."""

    yaml_implicit_resolvers: Any = {  # noqa: RUF012
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"^(?:{pattern})$")) for tag, pattern in _SCALARS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen: set[Hashable] = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"the key {key.value!r} is given twice", key.start_mark)
            seen.add(key.value)
        return node


class _Dumper(yaml.SafeDumper):
    """Quotes the texts that `_Loader` would read as something else, and writes paths and NumPy's numbers plainly."""

    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers

    def represent_data(self, data: Any) -> yaml.Node:
        plain = os.fspath(data) if isinstance(data, os.PathLike) else data.tolist() if hasattr(data, "tolist") else data
        return super().represent_data(plain)


class YamlFile:
    """A spec's text and content. A mapping is written as YAML first, so that it is checked and stored like a file."""

    def __init__(self, spec: Path | Mapping[str, Any]) -> None:
        self.path = path = spec if isinstance(spec, Path) else Path("the spec")
        self.folder = path.parent
        try:
            if isinstance(spec, Path):
                limits.SPEC_BYTES.check(spec.stat().st_size, "The spec")
                self.text = decode(spec.read_bytes())
            else:
                self.text = yaml.dump(dict(spec), Dumper=_Dumper, sort_keys=False, allow_unicode=True)
            loader = _Loader(_PASTED_SPACES.sub(lambda found: found[0].replace("\xa0", " "), self.text))
            self._root = loader.get_single_node()
            if not isinstance(self._root, yaml.MappingNode):
                raise InputError("A spec needs at least the keys 'study' and 'datasets', each as 'key: value'.")
            limits.SPEC_VALUES.check(_expanded_size(self._root, {}), "The spec")
            _keep_as_typed(self._root)
            self.content: dict[str, Any] = loader.construct_document(self._root)
        except OSError as error:
            raise InputError(f"{path}: Cannot read the spec: {error.strerror}.") from error
        except RecursionError as error:
            raise InputError(f"{path}: The spec is nested too deeply, or an alias contains itself.") from error
        except yaml.MarkedYAMLError as error:
            problem = " ".join(filter(None, (error.context, error.problem)))
            hint = next((hint for sign, hint in _HINTS.items() if sign in problem), "Correct the YAML there.")
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}, line {line}: {problem}. {hint}") from error
        except (ValueError, yaml.YAMLError) as error:
            raise InputError(f"{path}: {error}") from error

    def locate(self, keys: Sequence[str | int]) -> str:
        """File, line and key of a value, or of the nearest thing above it that exists."""
        node: Any = self._root
        line = node.start_mark.line
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                found = [(name, value) for name, value in node.value if name.value == str(key)]
                line, node = (found[0][0].start_mark.line, found[0][1]) if found else (line, node)
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.start_mark.line
        name = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
        return f"{self.path}, line {line + 1}, {name}" if keys else str(self.path)


def _keep_as_typed(node: yaml.Node, key: str = "") -> None:
    """Under a key that takes text, 1.10 and 2024_01 are not numbers. A component's parameters are left alone."""
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            if name.value != "params":
                _keep_as_typed(value, str(name.value))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _keep_as_typed(item, key)
    elif node.tag.endswith((":int", ":float", ":bool")):
        is_position = key in _COLUMN_KEYS and node.value.isdecimal()
        is_class = key == "positive" and not node.tag.endswith(":bool")
        if is_class or (key in _TEXT_KEYS | _COLUMN_KEYS and not is_position):
            node.tag = "tag:yaml.org,2002:str"


def _expanded_size(node: yaml.Node, known: dict[int, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return 1
    if id(node) not in known:
        children = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        known[id(node)] = 1 + sum(_expanded_size(child, known) for child in children)
    return known[id(node)]
