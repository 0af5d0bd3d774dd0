"""The report's sections on all cohorts together."""

from collections.abc import Container, Iterator

import pandas as pd

from omicsbase.batches import spans
from omicsbench.core.contrasts import SIGNAL
from omicsbench.core.metrics import METRICS, Metric
from omicsbench.core.reasons import Reason
from omicsbench.report import sentences, vega
from omicsbench.report.blocks import HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import arm_names
from omicsbench.results.results import StoredResults

_COUNTED = "one cohort"
_POOLED = "pooled"
_NOT_COUNTED = "not counted"
_MODELS_A_TABLE = 8  # as many columns as fit the page


def pooled_figures(results: StoredResults) -> list[Figure]:
    """For each metric, the gain in each cohort and over all."""
    left_out = _left_out(results)
    figures = []
    for metric, pooled in sentences.over_several(results).groupby("metric"):
        verdicts = results.verdicts[results.verdicts["metric"] == metric]
        spec = vega.forest(
            _gains(verdicts, pooled, left_out),
            "difference",
            f"{METRICS[metric].heading} with the graph, minus with no edges",
            by=vega.Series("kind", [_COUNTED, _POOLED, _NOT_COUNTED]),
            guides=vega.margin_guides(results.typed_manifest.study.margin),
            also=["arm"],
        )
        caption = "Right of the line, the graph helps. Bars are 95% intervals."
        spec = vega.with_choice(spec | {"width": 300}, "arm", "Model")
        figures.append(Figure(f"pooled-{metric}", caption, spec))
    return figures


def _gains(verdicts: pd.DataFrame, pooled: pd.DataFrame, left_out: Container[str]) -> pd.DataFrame:
    """Each arm's cohorts and then its mean. The best-supported arm comes first."""
    used = verdicts[verdicts["reason_code"] != Reason.NOT_USED]
    is_counted = used["p_holm"].notna() & ~used["cohort"].isin(left_out)
    kinds = is_counted.map({True: _COUNTED, False: _NOT_COUNTED})
    pooled = pooled.sort_values("cohorts", ascending=False, kind="stable")
    of_cohorts = used.assign(row=used["cohort"], kind=kinds)
    rows = pd.concat([of_cohorts, pooled.assign(row="All cohorts", kind=_POOLED)])
    rows["arm"] = arm_names(rows)
    places = {arm: place for place, arm in enumerate(arm_names(pooled))}
    rows = rows[rows["arm"].isin(places)].dropna(subset="difference")
    return rows.sort_values("arm", key=lambda arms: arms.map(places), kind="stable")


def pooled_sections(results: StoredResults) -> Iterator[Section]:
    left_out = _left_out(results)
    for metric, pooled in sentences.over_several(results).groupby("metric"):
        shown = f"model graph cohorts verdict {with_interval('difference')} p_holm tau i2"
        yield Section(
            f"The graphs over all cohorts, by {METRICS[metric].label}",
            "",
            HtmlTable(f"pooled-{metric}", pooled, shown, headings={"i2": "I²"}),
            statements=sentences.pooled(results, metric),
            how="Random-effects means. Tau is the SD of the true gain between cohorts."
            + _naming(left_out),
        )
    standings = results.analyses.get("standings")
    if standings is None:
        return
    for metric, rows in standings.assign(arm=arm_names(standings)).groupby("metric"):
        if rows["cohort"].nunique() > 1 and rows["mean_rank"].notna().any():
            yield _standings(rows, METRICS[metric], _naming(_not_independent(results)))


def _not_independent(results: StoredResults) -> dict[str, str]:
    """Why, by cohort."""
    independent = results.typed_manifest.independent_cohorts()
    return {
        name: "has a leak" if cohort.leak else "shares patients with another"
        for name, cohort in results.typed_manifest.cohorts.items()
        if name not in independent
    }


def _left_out(results: StoredResults) -> dict[str, str]:
    """Of the pooled gains."""
    signals = results.answers[results.answers["question"] == SIGNAL]
    confounded = signals["cohort"][signals["reason_code"] == Reason.BATCH]
    return dict.fromkeys(confounded, "has the signal of a batch") | _not_independent(results)


def _naming(left_out: dict[str, str]) -> str:
    return "".join(f" {name} {why}, and is left out." for name, why in left_out.items())


def _standings(rows: pd.DataFrame, metric: Metric, left_out: str) -> Section:
    ranks = rows.groupby("arm")["mean_rank"].first().sort_values(kind="stable")
    # Numbered, since a model's name may be any text.
    columns = {arm: f"model_{place}" for place, arm in enumerate(ranks.index)}
    headings = {column: arm for arm, column in columns.items()}
    scores = rows.pivot(index="cohort", columns="arm", values="score").loc[rows["cohort"].unique()]
    table = pd.concat([scores, ranks.to_frame("Mean rank").T])
    table = table.rename(columns=columns).rename_axis("cohort").reset_index()
    tables: list[HtmlTable] = []
    for span in spans(len(headings), _MODELS_A_TABLE):
        shown = " ".join(["cohort", *list(headings)[span]])
        tables.append(HtmlTable("standings", table, shown, folded=bool(tables), headings=headings))
    return Section(
        f"Each model in each cohort, by {metric.label}",
        f"{ranks.index[0]} ranks first, with a mean rank of {ranks.iloc[0]:.1f} among "
        f"{ranks.notna().sum()}.",
        *tables,
        how=f"Test {metric.label}. The models that every cohort has are ranked.{left_out}",
    )
