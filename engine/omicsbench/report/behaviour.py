"""The report's sections on how the chosen models behave, and on the genes behind them."""

from collections.abc import Iterator

import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.arms import REAL, arm_name
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, Figure, HtmlTable, Section
from omicsbench.report.sentences import arm_names
from omicsbench.report.vega import layer, name, number
from omicsbench.results.explanations import TOP, Explanation


def behaviour_sections(cohort: CohortView) -> Iterator[Section]:
    board = cohort["leaderboard"]
    real = board[board["control"] == REAL]
    place = {arm: position for position, arm in enumerate(arm_names(real))}

    def by_arm(table: str) -> pd.DataFrame:
        named = cohort[table].assign(arm=arm_names(cohort[table]))
        ordered = named.sort_values("arm", key=lambda arms: arms.map(place), kind="stable")
        return ordered.drop(columns=["cohort", "model", "graph"])

    if not cohort["confusion"].empty:
        shown = "model graph brier calibration_error log_loss"
        yield Section(
            "Confusions and calibration",
            "Over all test patients, splits and seeds. Classes are weighted equally in training, "
            "so the probabilities do not reflect how common each class is.",
            _confusion(by_arm("confusion")),
            _calibration(by_arm("calibration")),
            HtmlTable("calibration", real, shown, folded=True),
        )
    if not cohort["learning"].empty:
        names = {m.column("validation"): f"validation {m.label}" for m in cohort.facts.task.metrics}
        names["training_loss"] = "training loss"
        recorded = by_arm("learning").dropna(axis=1, how="all").rename(columns=names)
        curves = recorded.melt(["arm", "epoch"], var_name="curve")
        mark = layer("line", x=number("epoch", "Epoch"), y=number("value", None))
        spec = vega.panels(curves, "curve", mark, 210, 140, resolve=vega.OWN_Y_AXES)
        caption = "Means over the chosen trials, up to the epoch that half of them reach."
        yield Section("Learning curves", "", _by_model("learning-curves", caption, spec))


def explanation_section(explanation: Explanation) -> Section:
    genes, edges = explanation.genes[:TOP], explanation.edges[:TOP]
    passing = int(explanation.genes["passes_null"].sum())
    scores = "importance null_importance p passes_null stability null_stability"
    bars = layer("bar", y=name("gene"), x=number("importance", "Importance", zero=True))
    null = number("null_importance", "Importance", zero=True)
    ticks = layer("tick", {"color": vega.COLOURS[1], "thickness": 3}, y=name("gene"), x=null)
    drawn = genes[["gene", "importance", "null_importance"]]
    spec = vega.chart(drawn, layer=[bars, ticks], width=420, height={"step": 18})
    tables = [HtmlTable("genes", genes, f"gene {scores}")]
    if not edges.empty:
        tables.append(HtmlTable("edges", edges, f"gene other_gene {scores}"))
    return Section(
        f"The genes behind {arm_name(explanation.model, explanation.graph)}",
        "Importance is how far a gene moves test patients towards their true class. "
        f"{counted(passing, 'gene')} passed the null of {explanation.permutations} refits on "
        "permuted labels, at 0.05 for the whole list. Stability is the share of "
        f"{explanation.splits} splits with the gene in their top {TOP}. Each null is that of the "
        "same rank under permuted labels. Correlated genes share their importance.",
        Figure("genes", "The marks are the null.", spec),
        *tables,
    )


def _confusion(cells: pd.DataFrame) -> Figure:
    x = name("predicted", title="Predicted", axis={"labelAngle": -30})
    y = name("label", title="True class")
    scale = {"domain": [0, 1], "range": ["#ffffff", "#56B4E9"]}
    spec = vega.heatmap(cells, x, y, "share", ".0%", (64, 48), legend=None, scale=scale)
    return _by_model("confusion", "Each row adds up to all patients of a class.", spec)


def _calibration(bins: pd.DataFrame) -> Figure:
    x = number("confidence", "Probability given to the call", domain=[0, 1])
    y = number("accuracy", "Share of right calls", domain=[0, 1])
    size = {"field": "share", "type": "quantitative", "legend": None, "scale": {"range": [15, 300]}}
    marks = [layer("line", x=x, y=y), vega.points(x=x, y=y, size=size)]
    spec = vega.chart(bins, layer=[vega.guide(x=0, y=0, x2=1, y2=1), *marks], width=230, height=230)
    return _by_model("calibration", "On the diagonal, probabilities mean what they say.", spec)


def _by_model(title: str, caption: str, spec: vega.Spec) -> Figure:
    return Figure(title, caption, vega.with_choice(spec, "arm", "Model"))
