"""The report's further sections on the models: pair by pair, by epoch, and beside the paper's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from omicsbase.errors import counted
from omicsbench.datasets.ogbench.cohorts import GNNS, GRAPH_FREE_MODELS, OGBENCH_COHORTS, Published
from omicsbench.report import vega
from omicsbench.report.behaviour import by_model
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.sentences import arm_names
from omicsbench.report.vega import layer, number


def comparison_sections(cohort: CohortView) -> Iterator[Section]:
    pairs = cohort["comparisons"]
    if not pairs.empty:
        yield _pairs(cohort, pairs)
    published_as = cohort.facts.published_as
    if published_as and cohort.metric.name == "f1_macro":
        paper = OGBENCH_COHORTS[published_as].published
        if paper:
            yield _published(cohort, paper)
    if not cohort["learning"].empty:
        yield _learning(cohort)


def _pairs(cohort: CohortView, pairs: pd.DataFrame) -> Section:
    pairs = pairs.assign(model=arm_names(pairs), against=arm_names(pairs, "other_"))
    shown = f"model against {with_interval('difference')} p_holm verdict smallest_detectable"
    tally = pairs["verdict"].value_counts()
    return Section(
        "Model against model",
        f"Of {counted(len(pairs), 'pair')}, one model is clearly ahead in "
        f"{tally.get('better', 0):,}, and both are equivalent in {tally.get('equivalent', 0):,}.",
        HtmlTable("comparisons", pairs, shown, ("model against", "verdict")),
        how="Holm's correction is over all pairs. Equivalent means within "
        f"±{cohort.study.margin:g}; not significant is not equivalent.",
    )


def _published(cohort: CohortView, paper: Published) -> Section:
    views = cohort["breakdown"]
    best = pd.Series()
    if len(views):
        best = views[views["view"] == "model"].set_index("model")[cohort.metric.name]
    gnns = best.filter(GNNS)
    graph_free = [best.get(model) for model in GRAPH_FREE_MODELS]
    data = pd.DataFrame(
        {
            "model": [*GRAPH_FREE_MODELS, "worst GNN", "best GNN"],
            "this_study": np.array([*graph_free, gnns.min(), gnns.max()], float),
            "paper": [*paper.graph_free, *paper.gnn_range],
        }
    )
    gap = (data["this_study"] - data["paper"]).abs().max()
    if pd.notna(gap):
        text = f"The largest gap to OgBench's scores is {gap:.2f}."
    else:
        text = "None of OgBench's models ran here."
    same = "as here" if cohort.study.splits.ogbench else "unlike this study"
    return Section(
        "Beside the published figures",
        text,
        HtmlTable("published", data, "model this_study paper", headings={"paper": "OgBench"}),
        how=f"Test {cohort.metric.label} of each model's validation-best configuration. OgBench's "
        f"are over eight GNNs and on its one split, {same}; a test set of that size leaves about "
        "±0.09.",
    )


def _learning(cohort: CohortView) -> Section:
    metrics = cohort.facts.task.metrics
    names = {metric.column("validation"): f"validation {metric.label}" for metric in metrics}
    names["training_loss"] = "training loss"
    recorded = cohort.by_arm("learning").dropna(axis=1, how="all").rename(columns=names)
    first = recorded[recorded["arm"] == recorded["arm"].iloc[0]].set_index("epoch")
    loss = first["training loss"]
    text = (
        f"The training loss of {first['arm'].iloc[0]} goes from {loss.iloc[0]:.2f} to "
        f"{loss.iloc[-1]:.2f} in {counted(len(loss), 'epoch')}."
    )
    curves = recorded.melt(["arm", "epoch"], var_name="curve").dropna()
    mark = layer("line", x=number("epoch", "Epoch"), y=number("value", None))
    spec = vega.panels(curves, "curve", mark, 170, 130, resolve=vega.OWN_Y_AXES)
    caption = "Means over the chosen trials, up to the epoch that half of them reach."
    return Section("Learning curves", text, by_model("learning-curves", caption, spec))
