"""The report's sections on all cohorts together."""

from collections.abc import Iterator

from omicsbench.core.metrics import METRICS
from omicsbench.report import vega
from omicsbench.report.blocks import Figure, HtmlTable, Section, with_interval
from omicsbench.report.sentences import arm_names
from omicsbench.results.results import Results
from omicsbench.stats.pooling import independent_cohorts


def pooled_sections(results: Results) -> Iterator[Section]:
    cohorts = results.typed_manifest.cohorts
    independent = independent_cohorts(cohorts)
    repeated = [name for name in cohorts if name not in independent]
    once = (
        f" {', '.join(repeated)} shares patients with another, and is left out." if repeated else ""
    )
    for name, pooled in results.pooled[results.pooled["cohorts"] > 1].groupby("metric"):
        title = f"{METRICS[name].heading} with the graph, minus with no edges"
        spec = vega.forest(
            pooled.assign(row=arm_names(pooled)), "difference", title, guides=[vega.guide(x=0)]
        )
        shown = f"model graph cohorts verdict {with_interval('difference')} p_holm tau i2"
        yield Section(
            "The graphs over all cohorts",
            f"Random-effects means. Tau is the SD of the true gain between cohorts.{once}",
            Figure("pooled", "Bars are 95% intervals.", spec),
            HtmlTable("pooled", pooled, shown, headings={"i2": "I²"}),
        )
    if (standings := results.analyses.get("standings")) is None:
        return
    for name, own in standings.assign(arm=arm_names(standings)).groupby("metric"):
        # Numbered, since a cohort's name may be any text.
        numbers = {cohort: f"cohort_{n}" for n, cohort in enumerate(own["cohort"].unique())}
        table = own.pivot(index="arm", columns="cohort", values="score").rename(columns=numbers)
        table["mean_rank"] = own.groupby("arm")["mean_rank"].first()
        headings = {"arm": "Model"} | {column: cohort for cohort, column in numbers.items()}
        table = table.sort_values("mean_rank").reset_index()
        yield Section(
            "Each model in each cohort",
            f"Test {METRICS[name].label}. The models that every cohort has are ranked.{once}",
            HtmlTable("standings", table, " ".join([*headings, "mean_rank"]), headings=headings),
        )
