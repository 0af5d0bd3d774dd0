"""The report's sections on all cohorts together."""

from collections.abc import Iterator

import pandas as pd

from omicsbase.batches import spans
from omicsbench.core.metrics import METRICS, Metric
from omicsbench.report import sentences, vega
from omicsbench.report.blocks import HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import arm_names
from omicsbench.results.results import Results
from omicsbench.stats.pooling import independent_cohorts
from omicsbench.stats.questions import CONFOUNDED

_POOLED, _KINDS = "All cohorts", ["one cohort", "pooled", "not counted"]
_MODELS_A_TABLE = 8


def pooled_figures(results: Results) -> list[Figure]:
    """For each metric, the gain in each cohort and over all. The best-supported arm comes first."""
    figures, ends, left_out = [], ("", "_low", "_high"), _left_out(results)
    for name, pooled in _over_several(results):
        own = results.verdicts.query("metric == @name and verdict != 'not_used'")
        own = own.rename(columns={f"vs_empty{end}": f"difference{end}" for end in ends})
        pooled = pooled.sort_values("cohorts", ascending=False, kind="stable")
        rows = pd.concat([own.assign(row=own["cohort"]), pooled.assign(row=_POOLED)])
        is_apart = own["cohort"].isin(left_out) | own["p_holm"].isna()  # untested, if no p
        rows["kind"] = [_KINDS[2 * apart] for apart in is_apart] + [_KINDS[1]] * len(pooled)
        rows["arm"], place = arm_names(rows), {arm: n for n, arm in enumerate(arm_names(pooled))}
        rows = rows[rows["arm"].isin(place)].dropna(subset="difference")
        rows = rows.sort_values("arm", key=lambda arms: arms.map(place), kind="stable")
        spec = vega.forest(
            rows,
            "difference",
            f"{METRICS[name].heading} with the graph, minus with no edges",
            by=vega.Series("kind", _KINDS),
            guides=vega.margin_guides(results.typed_manifest.study.margin),
            also=["arm"],
        )
        caption = "Right of the line, the graph helps. Bars are 95% intervals."
        spec = vega.with_choice(spec | {"width": 300}, "arm", "Model")
        figures.append(Figure(f"pooled-{name}", caption, spec))
    return figures


def pooled_sections(results: Results) -> Iterator[Section]:
    left_out = _left_out(results)
    for name, pooled in _over_several(results):
        shown = f"model graph cohorts verdict {with_interval('difference')} p_holm tau i2"
        yield Section(
            f"The graphs over all cohorts, by {METRICS[name].label}",
            "",
            HtmlTable(f"pooled-{name}", pooled, shown, headings={"i2": "I²"}),
            statements=sentences.pooled(results, name),
            how="Random-effects means. Tau is the SD of the true gain between cohorts."
            + _naming(left_out),
        )
    if (standings := results.analyses.get("standings")) is not None:
        for name, own in standings.assign(arm=arm_names(standings)).groupby("metric"):
            if own["cohort"].nunique() > 1 and own["mean_rank"].notna().any():
                yield _standings(own, METRICS[name], _naming(_not_independent(results)))


def _not_independent(results: Results) -> dict[str, str]:
    """Why, by cohort. As in pooling, each is compared with those of its own metric."""
    cohorts = results.typed_manifest.cohorts
    independent = [
        name
        for metric in {one.metric for one in cohorts.values()}
        for name in independent_cohorts({n: c for n, c in cohorts.items() if c.metric == metric})
    ]
    return {
        name: "has a leak" if one.leak else "shares patients with another"
        for name, one in cohorts.items()
        if name not in independent
    }


def _left_out(results: Results) -> dict[str, str]:
    """Of the pooled gains."""
    signals = results.answers.query("question == 'signal'")
    confounded = signals["cohort"][signals["answer"] == CONFOUNDED]
    return dict.fromkeys(confounded, "has the signal of a batch") | _not_independent(results)


def _naming(left_out: dict[str, str]) -> str:
    return "".join(f" {name} {why}, and is left out." for name, why in left_out.items())


def _over_several(results: Results) -> list[tuple[str, pd.DataFrame]]:
    return list(results.pooled[results.pooled["cohorts"] > 1].groupby("metric"))


def _standings(own: pd.DataFrame, metric: Metric, once: str) -> Section:
    ranks = own.groupby("arm")["mean_rank"].first().sort_values(kind="stable")
    # Numbered, since a model's name may be any text.
    columns = {arm: f"model_{n}" for n, arm in enumerate(ranks.index)}
    table = own.pivot(index="cohort", columns="arm", values="score").loc[own["cohort"].unique()]
    table = pd.concat([table, ranks.to_frame("Mean rank").T]).rename(columns=columns)
    table, headings = table.rename_axis("cohort").reset_index(), {n: a for a, n in columns.items()}
    parts = [[*headings][span] for span in spans(len(headings), _MODELS_A_TABLE)]
    return Section(
        f"Each model in each cohort, by {metric.label}",
        f"{ranks.index[0]} ranks first, with a mean rank of {ranks.iloc[0]:.1f} among "
        f"{ranks.notna().sum()}.",
        *(
            HtmlTable("standings", table, " ".join(["cohort", *part]), (), n > 0, headings)
            for n, part in enumerate(parts)
        ),
        how=f"Test {metric.label}. The models that every cohort has are ranked.{once}",
    )
