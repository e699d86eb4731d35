"""The keys of a spec. Those of the studies come from their settings. `metaselect schema` prints all as JSON Schema."""

from collections.abc import Sequence
from dataclasses import Field as DataclassField
from dataclasses import fields
from typing import Annotated, Any, Literal, Self, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from metaselect.studies import STUDIES, study_module

MOST_REPEATS, MOST_SEED = 1000, 2**31 - 1


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number, not true or false")
    return value


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Column = Annotated[int | str, Field(union_mode="smart")]
Columns = Annotated[list[Column], BeforeValidator(_as_list, json_schema_input_type=list[int | str] | int | str)]


class ComponentSpec(_Strict):
    """A registered component."""

    name: str
    """As `metaselect plugins` lists it."""
    params: dict[str, Any] = {}
    label: str | None = None
    """What results call it."""
    grid: dict[str, list[Any]] = {}
    """Lists of values. Each combination of them makes one component."""
    measures: Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)] = []
    """For a meta-learner, the measures or families that it may see. Default: all of the study's."""


class DatasetSpec(_Strict):
    """One data set, or many files that match a pattern."""

    sample: str | None = None
    """A bundled sample."""
    path: str | None = None
    """A file, a folder or a pattern such as tables/*.csv, relative to the spec."""
    openml: Whole | None = None
    """An OpenML data set's number."""
    aslib: str | None = None
    """The folder of an ASlib scenario, which must be the only data set."""
    name: str | None = None
    """What results call it."""
    family: str | None = None
    """Data sets of one family are held out together."""
    families: str | None = None
    """A CSV file with the columns name and family."""
    target: Column | None = None
    """The class column, by name or by position from 1."""
    group: Column | None = None
    """A column whose rows must stay together."""
    bag: Column | None = None
    """The column that names each row's bag."""
    time: Column | None = None
    """A column of dates or numbers. `recommend` then tests on the latest rows."""
    positive: str | bool | None = None
    """The positive class. A bag has it if any of its rows does."""
    ignore: Columns = []
    """Columns to leave out."""
    keep: Columns = []
    """Columns to keep although they look like identifiers."""
    categorical: Columns = []
    """Columns to read as categories."""
    text: Columns = []
    """Columns to read as free text."""
    missing: Annotated[
        list[str], BeforeValidator(_as_list, json_schema_input_type=list[str | float] | str | float)
    ] = []
    """More texts that mean a gap."""
    header: bool | None = None
    """Whether the first row names the columns."""
    separator: str | None = None
    """One character, tab or space."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first, where the dates do not show it."""
    encoding: str | None = None
    """The text encoding, such as cp1250."""
    sheet: str | None = None
    """The sheet of a workbook."""
    exact_labels: bool = False
    """Take the labels exactly as they are spelt."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.sample, self.path, self.openml, self.aslib)) != 1:
            raise ValueError("Give exactly one of sample, path, openml and aslib")
        return self


def _expand_components(value: Any) -> Any:
    items = value.split(",") if isinstance(value, str) else _as_list(value)
    return [{"name": item.strip()} if isinstance(item, str) else item for item in items]


def _expand_datasets(value: Any) -> Any:
    def expand(text: str) -> dict[str, str]:
        kind, _, rest = text.partition(":")
        return {kind: rest} if kind in ("sample", "openml") else {"path": text}

    return [expand(item) if isinstance(item, str) else item for item in _as_list(value)]


Components = Annotated[
    list[ComponentSpec], BeforeValidator(_expand_components, json_schema_input_type=list[ComponentSpec | str] | str)
]


class _CommonKeys(_Strict):
    """A metaselect experiment."""

    study: Literal[tuple(STUDIES)]  # type: ignore[valid-type]
    datasets: Annotated[
        list[DatasetSpec],
        Field(min_length=1),
        BeforeValidator(_expand_datasets, json_schema_input_type=list[DatasetSpec | str]),
    ]
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """The MLflow experiment. Default: the spec's file name."""
    time_limit: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """Seconds that one classifier may take over all folds of one problem."""


def setting_fields(study: str) -> dict[str, DataclassField[Any]]:
    """The settings of a study that a spec may give."""
    return {each.name: each for each in fields(study_module(study).Settings) if each.metadata}


def _key(setting: DataclassField[Any], annotation: Any) -> tuple[Any, Any]:
    """A setting as a pydantic field. Its default is only shown: a key that is not given is not passed on."""
    facts = setting.metadata
    if "kind" in facts:
        annotation = (str | None) if facts.get("is_single") else Components
    elif annotation in (int, int | None, Sequence[int]):
        most = {"repeats": MOST_REPEATS, "seed": MOST_SEED}.get(setting.name)
        whole = Annotated[Whole, Field(ge=facts["least"], le=most)]
        annotation = {int: whole, int | None: whole | None, Sequence[int]: list[whole]}[annotation]
    elif annotation == Sequence[str]:
        annotation = list[str]
    elif annotation is Any:
        annotation = str | None
    default = [] if isinstance(setting.default, tuple) or annotation is Components else setting.default
    return annotation, Field(default, description=facts["description"])


def _study_keys() -> dict[str, Any]:
    """A key that several studies have means the same in each, so the first gives its type and bounds."""
    keys: dict[str, Any] = {}
    for study in STUDIES:
        annotations = get_type_hints(study_module(study).Settings)
        keys = {name: _key(each, annotations[name]) for name, each in setting_fields(study).items()} | keys
    return keys


Spec: Any = create_model("Spec", __base__=_CommonKeys, __doc__=_CommonKeys.__doc__, **_study_keys())
