"""Ways to turn a bag of rows into one row, and a table into another table."""

from collections.abc import Callable
from functools import partial

from metaselect import Transformation, hookimpl
lazy from metaselect_plugins.transformations import least_complex, members, samplers, statistics, tables, vocabulary


@hookimpl
def register_transformations(register: Callable[[Transformation], None]) -> None:
    proposed = partial(Transformation, default=True)
    by_column = partial(Transformation, example_params={"column": 1})
    of_table = partial(proposed, takes="table")
    for transformation in (
        proposed("average", statistics.Average, "The mean of each column"),
        proposed("centroid", members.Centroid, "The member nearest the mean"),
        proposed("random_member", members.RandomMember, "One member, drawn by the seed"),
        proposed("all_members", members.AllMembers, "Every member as a row of its own", keeps_members=True),
        by_column("min_member", members.MinMember, "The member with the least value of `column`"),
        by_column("max_member", members.MaxMember, "The member with the greatest value of `column`"),
        proposed(
            "extreme_member", members.ExtremeMember, "The extreme member on the most telling column", reads_labels=True
        ),
        proposed("min_max", statistics.MinMax, "Each column's minimum and maximum"),
        proposed("summary", statistics.Summary, "Mean, spread, minimum, maximum and bag size"),
        proposed("prototypes", vocabulary.Prototypes, "How near the bag comes to each of many typical members"),
        proposed("histogram", vocabulary.Histogram, "The share of members in each cluster"),
        proposed("fisher_vector", vocabulary.FisherVector, "How members depart from a Gaussian mixture"),
        of_table("unchanged", tables.Unchanged, "The table as it is"),
        of_table("rank", tables.Rank, "Each number replaced by its rank"),
        of_table("pca", tables.PrincipalComponents, "The leading principal components"),
        of_table("k_best", tables.KBest, "The k features with the highest F statistic", reads_labels=True),
        of_table(
            "least_complex_columns",
            least_complex.LeastComplexColumns,
            "The columns on which `measure` is lowest",
            reads_labels=True,
        ),
        of_table(
            "least_complex_rows",
            least_complex.LeastComplexRows,
            "The training rows that are neither noisy nor redundant",
            reads_labels=True,
        ),
        *samplers.samplers(),
    ):
        register(transformation)
