"""The keys of a spec. `metaselect schema` prints them as JSON Schema."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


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
    positive: str | bool | None = None
    """A bag has this class if any of its rows does."""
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


class Spec(_Strict):
    """A metaselect experiment."""

    study: Literal["classifier_selection", "transformation_selection", "profile"]
    datasets: Annotated[
        list[DatasetSpec],
        Field(min_length=1),
        BeforeValidator(_expand_datasets, json_schema_input_type=list[DatasetSpec | str]),
    ]
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """The MLflow experiment. Default: the spec's file name."""
    seed: Whole = Field(0, ge=0, lt=2**31)
    repeats: Whole = Field(1, ge=1, le=1000)
    """How many seeds to run, counting up from `seed`."""
    transformations: Components = []
    """Empty means the data as they are, or in transformation_selection the proposed candidates."""
    decompose: Literal["pairs", "one_vs_rest", "none"] | None = None
    """How to split many classes. Default: pairs in classifier_selection, else none."""
    sample_rows: list[Annotated[Whole, Field(ge=10)]] = []
    """Make a problem of each of these sizes from every larger table."""
    measures: Components = []
    order_by: str | None = None
    """The measure that orders transformations. Default: N1."""
    metric: Literal["euclidean", "gower"] = "euclidean"
    max_rows: Annotated[Whole, Field(ge=100)] | None = 100_000
    """Larger tables are measured on samples. null means never."""
    duplicates_as_groups: bool = False
    """Do not let identical rows be each other's neighbours."""
    classifiers: Components = []
    folds: Whole = Field(10, ge=2)
    """Folds for the classifiers."""
    time_limit: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """Seconds that one classifier may take over all folds of one problem."""
    meta_learners: Components = []
    meta_folds: Whole = Field(10, ge=2)
    """Folds for the meta-learners."""
    plane: list[str] = Field([], min_length=2, max_length=2)
    """Two measures in which to draw domains of competence. Default: the two that matter most."""
