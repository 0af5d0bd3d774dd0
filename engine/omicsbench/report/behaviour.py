"""The report's section on how a model's predictions behave, for each task."""

import pandas as pd

from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import STUDY_CALLS, amount
from omicsbench.report.vega import layer, name, number
from omicsbench.results.tables import RISK_GROUPS

_TITLE = "How good are the predictions?"
_SQUARE = {"width": 230, "height": 230}
_MOST_CLASSES_NAMED = 3  # of more, a sentence names only the worst and the best called


def behaviour_section(cohort: CohortView) -> Section | None:
    makers = {"confusion": _classes, "risk_groups": _survival, "agreement": _regression}
    for table, make in makers.items():
        if len(cohort[table]):
            return make(cohort)
    return None


def _classes(cohort: CohortView) -> Section:
    cells = cohort.by_arm("confusion")
    board = cohort["leaderboard"].query("control == 'real'")
    right = _of_first_arm(cells).query("label == predicted").sort_values("share")
    shares = [f"{row.share:.0%} of {row.label}" for row in right.itertuples()]
    if len(shares) <= _MOST_CLASSES_NAMED:
        calls = " and ".join(shares)
    else:
        calls = f"from {shares[0]} to {shares[-1]}"
    return Section(
        _TITLE,
        f"{cells['arm'].iloc[0]} calls {calls} rightly.",
        _roc(cohort) if len(cohort["roc"]) else None,
        _confusion(cells),
        _calibration(cohort.by_arm("calibration")),
        HtmlTable(
            "calibration", board, "model graph brier calibration_error log_loss", folded=True
        ),
        how=f"Over all test patients, splits and seeds. {STUDY_CALLS} Likewise, only the "
        "probabilities of predict reflect how common each class is.",
    )


def _roc(cohort: CohortView) -> Figure:
    curves = cohort.by_arm("roc")
    x = number("false_positive_rate", "1 - specificity", domain=[0, 1])
    y = number("sensitivity", "Sensitivity", domain=[0, 1])
    order = {"field": "sensitivity"}
    positive = cohort.facts.positive_class()
    if positive:  # the other curve is its mirror image
        curves = curves[curves["label"] == positive]
        line = layer("line", x=x, y=y, order=order)
        caption = f"ROC curve, for finding {positive}."
    else:
        line = layer("line", x=x, y=y, order=order, color=name("label"))
        caption = "ROC curves, of each class against the rest."
    spec = vega.chart(curves, layer=[vega.guide(x=0, y=0, x2=1, y2=1), line], **_SQUARE)
    return by_model("roc", caption, spec)


def _confusion(cells: pd.DataFrame) -> Figure:
    x = name("predicted", title="Predicted", axis={"labelAngle": -30})
    y = name("label", title="True class")
    scale = {"domain": [0, 1], "range": ["#ffffff", "#56B4E9"]}
    spec = vega.heatmap(cells, x, y, "share", ".0%", (56, 44), legend=None, scale=scale)
    return by_model(
        "confusion", "The study's calls. A row adds up to all patients of a class.", spec
    )


def _calibration(bins: pd.DataFrame) -> Figure:
    x = number("confidence", "Probability given to the call", domain=[0, 1])
    y = number("accuracy", "Share of right calls", domain=[0, 1])
    size = {"field": "share", "type": "quantitative", "legend": None, "scale": {"range": [15, 300]}}
    diagonal = vega.guide(x=0, y=0, x2=1, y2=1)
    marks = [diagonal, layer("line", x=x, y=y), vega.points(x=x, y=y, size=size)]
    spec = vega.chart(bins, layer=marks, **_SQUARE)
    return by_model("calibration", "On the diagonal, probabilities mean what they say.", spec)


def _survival(cohort: CohortView) -> Section:
    curves = cohort.by_arm("risk_groups")
    time = cohort.keys.get("time") or "time"
    text = _low_against_high_risk(_of_first_arm(curves), time)
    curves["risk_group"] += " risk"
    group_names = [f"{group} risk" for group in RISK_GROUPS]
    groups = vega.Series("risk_group", group_names).encoding(curves)
    x = number("time", time, zero=True)
    y = number("survival", "Free of the event", domain=[0, 1])
    line = layer("line", {"interpolate": "step-after"}, x=x, y=y, color=groups, strokeDash=groups)
    spec = vega.chart(curves, **line, width=380, height=230)
    return Section(
        _TITLE,
        text,
        by_model("risk-groups", "Kaplan-Meier curves of the thirds by predicted risk.", spec),
        how="Each patient's risk comes from models that had not seen them. A curve ends where "
        "fewer than three patients are left.",
    )


def _low_against_high_risk(curves: pd.DataFrame, time: str) -> str:
    """For one arm, at the middle of the times that both curves reach."""
    arm = curves["arm"].iloc[0]
    survival = curves.pivot(index="time", columns="risk_group", values="survival")
    both = survival.reindex(columns=["low", "high"]).dropna()
    if both.empty:
        return f"{arm} gives too few distinct risks to form three groups."
    middle = both.iloc[len(both) // 2]
    return (
        f"At {time} = {amount(middle.name)}, {middle['low']:.0%} of the patients whom "
        f"{arm} gave a low risk are free of the event, and "
        f"{middle['high']:.0%} of those with a high risk."
    )


def _regression(cohort: CohortView) -> Section:
    cells = cohort.by_arm("agreement")
    label = cohort.keys["label"]
    arm = cells["arm"].iloc[0]
    scores = cohort.by_arm("leaderboard").set_index("arm").loc[arm]
    low = cells["observed"].min()
    high = cells["observed"].max()
    x = number("observed", f"Observed {label}", domain=[low, high], padding=10)
    y = number("prediction", "Predicted", domain=[low, high], padding=10)
    size = {"field": "share", "type": "quantitative", "legend": None, "scale": {"range": [8, 160]}}
    marks = [vega.guide(x=low, y=low, x2=high, y2=high), vega.points(x=x, y=y, size=size)]
    spec = vega.chart(cells, layer=marks, width=280, height=280)
    return Section(
        _TITLE,
        f"{arm} misses {label} by {amount(scores['mae'])} on average, and its "
        f"predictions have a rank correlation of {scores['spearman']:.2f} with it.",
        by_model("agreement", "Predicted against observed. A larger dot is more patients.", spec),
        how="Test predictions are counted on a grid, so no dot is one patient's value.",
    )


def by_model(title: str, caption: str, spec: vega.Spec) -> Figure:
    return Figure(title, caption, vega.with_choice(spec, "arm", "Model"))


def _of_first_arm(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["arm"] == rows["arm"].iloc[0]]
