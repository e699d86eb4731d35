"""The built-in components that the core uses unless told otherwise. No other module of the core names one."""

from typing import Any


def _built_in(*names: str) -> list[str]:
    """With the package in front, a name cannot be taken over by another plugin."""
    return [f"metaselect:{name}" for name in names]


# Ranking transformations: the measures, classifiers and plots of Bernadó-Mansilla and Macià-Antolínez.
[ORDER_BY] = _built_in("N1")
UNCHANGED = {"name": "metaselect:unchanged", "label": "unchanged"}
RANKING_MEASURES = _built_in("F1_raw", "F2", "F3_raw", "N1", "N2_raw", "N4")
RANKING_CLASSIFIERS: list[dict[str, Any]] = [
    {"name": "metaselect:knn", "params": {"n_neighbors": k}, "label": f"{k}-NN"} for k in (1, 3)
]
RANKING_PLANES = (("F1_raw", "F3_raw"), ("N1", "F2"), ("N1", "N2_raw"), ("N1", "N4"))

# Blends for bags
BAG_MEAN = "average"
BAG_TRANSFORMATIONS = _built_in(BAG_MEAN, "min_max", "summary", "prototypes", "histogram", "fisher_vector")
BAG_CLASSIFIERS = _built_in("kernel_tight", "kernel_ranks_gaussian")
BAG_PAIRS = [(first, second) for first in BAG_TRANSFORMATIONS for second in BAG_CLASSIFIERS]
BAG_PAIRS += [("metaselect:summary", forest) for forest in _built_in("forest_coarse", "forest_extra_light")]

# Profiles
ROW_MEASURES = _built_in("kDN", "N1", "N2", "N3", "LSC", "L2", "F3", "F4")
"""Their terms are columns of every profile's rows and classes."""
QUICK_LINEAR, QUICK_FOREST, QUICK_KERNEL = "ridge", "forest_smooth", "kernel_tight"
QUICK_ADDITIVE, QUICK_SELECTIVE = "additive", "kernel_adaptive"
QUICK_MODELS = _built_in("boosted_shallow", QUICK_FOREST, QUICK_ADDITIVE, QUICK_LINEAR)
QUICK_MODELS_OF_MANY_ROWS: list[Any] = [
    {"name": f"metaselect:{QUICK_FOREST}", "params": {"n_estimators": 25}, "label": QUICK_FOREST},
    *({"name": f"metaselect:{name}", "label": name} for name in ("boosted_shallow", QUICK_LINEAR)),
]
CLASS_COLUMNS = {
    "N3": "the share whose nearest row has another class",
    "N1": "the share on the boundary between classes",
    "kDN": "the share of each row's five nearest that have another class",
}
HEADLINE_MEASURES = ("F1", "L2", "N1", "N2", "N3", "T2", "C2")
"""Those that are shown where a terminal has no room for all."""
NEIGHBOUR_ERROR, DISAGREEING_NEIGHBOURS, BOUNDARY, PLANE_ERROR = "N3", "kDN", "N1", "L2"

# Recommendations
ERROR_FORECASTER, WEIGHT_FORECASTER = _built_in("kernel_ridge", "similarity")
PAIRWISE_FAMILIES = ("feature", "linear")
"""Their measures are means over pairs of classes, so some of the classes can stand for all."""

RENAMED_IN_FORMAT_2 = {"bayes_error": "naive_bayes_error"}
