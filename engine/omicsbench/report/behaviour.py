"""The report's sections on how the chosen models behave, and on the genes behind them."""

from collections.abc import Iterator

import pandas as pd

from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, Figure, Section, Table
from omicsbench.report.sentences import arm_name, arm_names
from omicsbench.report.vega import layer, name, number
from omicsbench.results.explanations import TOP, Explanation
from omicsbench.results.vocabulary import REAL
from omicsgraph.errors import counted

_CURVES = {
    "training_loss": "training loss",
    "validation_log_loss": "validation log loss",
    "validation_f1_macro": "validation macro-F1",
}


def behaviour_sections(cohort: CohortView) -> Iterator[Section]:
    board = cohort["leaderboard"]
    real = board[board["control"] == REAL]
    place = {arm: position for position, arm in enumerate(arm_names(real))}

    def by_arm(table: str) -> pd.DataFrame:
        named = cohort[table].assign(arm=arm_names(cohort[table]))
        ordered = named.sort_values("arm", key=lambda arms: arms.map(place), kind="stable")
        return ordered.drop(columns=["cohort", "model", "graph"])

    if not cohort["confusion"].empty:
        columns = {
            "model": "Model",
            "graph": "Graph",
            "brier": "Brier score",
            "calibration_error": "Calibration error",
            "log_loss": "Log loss",
        }
        yield Section(
            "Confusions and calibration",
            "Over all test patients, splits and seeds. Classes are weighted equally in training, "
            "so the probabilities do not reflect how common each class is.",
            [_confusion(by_arm("confusion")), _calibration(by_arm("calibration"))],
            [Table("calibration", real, columns, folded=True)],
        )
    if not cohort["learning"].empty:
        curves = by_arm("learning").rename(columns=_CURVES).melt(["arm", "epoch"], var_name="curve")
        mark = layer("line", x=number("epoch", "Epoch"), y=number("value", None))
        spec = vega.chart(
            curves,
            facet=name("curve"),
            spec=mark | {"width": 210, "height": 140},
            resolve={"scale": {"y": "independent"}},
        )
        caption = "Means over the chosen trials, up to the epoch that half of them reach."
        yield Section(
            "Learning curves",
            "",
            [Figure("learning-curves", caption, vega.with_choice(spec, "arm", "Model"))],
        )


def explanation_section(explanation: Explanation) -> Section:
    genes, edges = explanation.genes[:TOP], explanation.edges[:TOP]
    passing = int(explanation.genes["passes_null"].sum())
    scores = {
        "importance": "Importance",
        "null_importance": "Null",
        "p": "p",
        "passes_null": "Passes",
        "stability": "Stability",
        "null_stability": "Null stability",
    }
    bars = layer("bar", y=name("gene"), x=number("importance", "Importance", zero=True))
    ticks = layer(
        "tick",
        {"color": vega.COLOURS[1], "thickness": 3},
        y=name("gene"),
        x=number("null_importance", "Importance", zero=True),
    )
    spec = vega.chart(
        genes[["gene", "importance", "null_importance"]],
        layer=[bars, ticks],
        width=420,
        height={"step": 18},
    )
    tables = [Table("genes", genes, {"gene": "Gene", **scores})]
    if not edges.empty:
        tables.append(Table("edges", edges, {"gene": "Gene", "other_gene": "With", **scores}))
    return Section(
        f"The genes behind {arm_name(vars(explanation))}",
        "Importance is how far a gene moves test patients towards their true class. "
        f"{counted(passing, 'gene')} passed the null of {explanation.permutations} refits on "
        "permuted labels, at 0.05 for the whole list. Stability is the share of "
        f"{explanation.splits} splits with the gene in their top {TOP}. Each null is that of the "
        "same rank under permuted labels. Correlated genes share their importance.",
        [Figure("genes", "The marks are the null.", spec)],
        tables,
    )


def _confusion(cells: pd.DataFrame) -> Figure:
    place = {
        "x": name("predicted", title="Predicted", axis={"labelAngle": -30}),
        "y": name("label", title="True class"),
    }
    scale = {"domain": [0, 1], "range": ["#ffffff", "#56B4E9"]}
    shade = {"field": "share", "type": "quantitative", "legend": None, "scale": scale}
    text = {"field": "share", "type": "quantitative", "format": ".0%"}
    layers = [
        layer("rect", **place, color=shade),
        layer("text", {"color": "black"}, **place, text=text),
    ]
    spec = vega.chart(cells, layer=layers, width={"step": 64}, height={"step": 48})
    return Figure(
        "confusion",
        "Each row adds up to all patients of a class.",
        vega.with_choice(spec, "arm", "Model"),
    )


def _calibration(bins: pd.DataFrame) -> Figure:
    axes = {
        "x": number("confidence", "Probability given to the call", domain=[0, 1]),
        "y": number("accuracy", "Share of right calls", domain=[0, 1]),
    }
    size = {"field": "share", "type": "quantitative", "legend": None, "scale": {"range": [15, 300]}}
    layers = [
        vega.guide(x=0, y=0, x2=1, y2=1),
        layer("line", **axes),
        vega.points(**axes, size=size),
    ]
    spec = vega.with_choice(vega.chart(bins, layer=layers, width=230, height=230), "arm", "Model")
    return Figure("calibration", "On the diagonal, probabilities mean what they say.", spec)
