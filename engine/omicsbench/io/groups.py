"""The groups that a study gives: samples that must stay on one side of every split."""

from collections.abc import Sequence

from omicsbase.errors import InputError, some
from omicsbench.io.formats.table import folded
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.labels import is_blank
from omicsbench.io.names import cut


def given_groups(joined: Joined, rows: Sequence[int], keys: Layout) -> list[str]:
    """Each row's group by the study's keys or, without any, the sample that it is a run of."""
    samples, column = [joined.ids[row] or "" for row in rows], keys.group_column()
    if not (column or keys.group_pattern):
        return samples
    cells = joined.column(column) if column else joined.runs
    groups = [cells[row] for row in rows]
    groups = cut(groups, keys.group_pattern) if keys.group_pattern else groups
    if blank := [joined.runs[row] for row, one in zip(rows, groups, strict=True) if is_blank(one)]:
        cause = "group_pattern finds nothing" if keys.group_pattern else f"{column!r} is blank"
        raise InputError(
            f"{cause} for {some(blank, 3)}, so a patient could end up on both sides of a split"
        )
    group_of = dict(zip(samples, map(folded, groups), strict=True))
    return [group_of[sample] for sample in samples]
