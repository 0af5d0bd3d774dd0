"""The results in plain words, for the report and the terminal alike."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.arms import EMPTY, REAL, arm_name
from omicsbench.core.metrics import METRICS, Metric
from omicsbench.results.results import Results
from omicsbench.results.status import first_line
from omicsbench.results.tables import Row
from omicsbench.stats.advice import advice_sentence

_HEADLINES = {
    "helps": "The graph {graph} helps {model}.",
    "hurts": "The graph {graph} hurts {model}.",
    "no_difference": "The graph {graph} makes no difference to {model}.",
    "no_gain": "The graph {graph} adds nothing worth having to {model}.",
    "not_used": "{model} did not use the graph {graph}.",
    "inconclusive": "It is inconclusive whether the graph {graph} helps {model}.",
}
# Past this share of original edges, a shuffled graph is too like the real one to be a fair null.
_BARELY_SHUFFLED = 0.5
_MOST_IN_FULL, _MOST_CAUSES = 2, 20

STUDY_CALLS = (
    "F1 and all other figures on calls are for each model's own calls, in which built-in models "
    "weight the classes equally. For new patients, predict calls by the classes' prevalence, and "
    "so calls a rare class less often."
)


@dataclass(frozen=True)
class Statement:
    kind: str  # a verdict, an answer, or "recommendation"
    headline: str
    detail: str


def answers(results: Results, cohort: str) -> list[Statement]:
    stated = questions(results, cohort)
    signal = [stated.pop("signal")] if "signal" in stated else []
    return [
        *signal,
        *main_verdicts(results, cohort),
        *stated.values(),
        recommendation(results, cohort),
    ]


def questions(results: Results, cohort: str) -> dict[str, Statement]:
    return {row["question"]: _answer(row) for row in rows_of(results.answers, cohort)}


def main_verdicts(results: Results, cohort: str) -> list[Statement]:
    """Where there are many, one sentence sums them up, and the clearest ones follow."""
    rows, statements = rows_of(results.verdicts, cohort), verdicts(results, cohort)
    metric = results.typed_manifest.cohorts[cohort].task.metric
    if len(statements) <= _MOST_IN_FULL:
        return statements
    clear = [n for n, row in enumerate(rows) if row["verdict"] in ("helps", "hurts")]
    clearest = sorted(clear, key=lambda n: (rows[n]["verdict"], -rows[n][metric.name]))
    return [_summary(rows), *(statements[n] for n in clearest[:_MOST_IN_FULL])]


def pooled_in_short(results: Results) -> list[Statement]:
    """One statement for each metric."""
    statements = []
    for metric, rows in results.pooled[results.pooled["cohorts"] > 1].groupby("metric"):
        scope = f"Over the cohorts that are scored by {METRICS[metric].label},"
        helped, most = rows[rows["verdict"] == "helps"], rows["upper_bound"].max()
        if len(helped):
            kind, claim = "helps", f"a graph helps: {listed(arm_names(helped))}."
            detail = f"The largest mean gain is {helped['difference'].max():.3f}."
        else:
            is_open = (rows["verdict"] == "inconclusive").any()
            kind = "inconclusive" if is_open else "no_gain"
            claim = "no graph was shown to help." if is_open else "graphs add nothing worth having."
            detail = f"For any model and graph, the mean gain is at most {most:z.3f}."
        statements.append(Statement(kind, f"{scope} {claim}", detail))
    return statements


def pooled(results: Results, metric: str | None = None) -> list[Statement]:
    """The verdicts that rest on several cohorts, of one metric or of all."""
    statements, rows = [], results.pooled[results.pooled["cohorts"] > 1]
    for row in (rows[rows["metric"] == metric] if metric else rows).to_dict("records"):
        spread = interval(row["prediction_low"], row["prediction_high"], "+.3f")
        detail = (
            f"{_sentence(row['reason'])} Over {row['cohorts']} cohorts it adds "
            f"{number(row['difference'], '+.3f')} {METRICS[row['metric']].label} (95% interval "
            f"{interval(row['difference_low'], row['difference_high'], '+.3f')}), and at most "
            f"{number(row['upper_bound'])}. In a further cohort, expect {spread}."
        )
        statements.append(
            Statement(row["verdict"], _HEADLINES[row["verdict"]].format(**row), detail)
        )
    return statements


def verdicts(results: Results, cohort: str) -> list[Statement]:
    metric, kept = results.typed_manifest.cohorts[cohort].task.metric, edges_kept(results, cohort)
    rows = rows_of(results.verdicts, cohort)
    return [_verdict(row, kept.get(row["graph"], {}), metric) for row in rows]


def edges_kept(results: Results, cohort: str) -> dict[str, dict[str, float]]:
    """By graph and shuffled control, the mean share of real edges that the shuffle left."""
    built, kept = results.graphs, defaultdict[str, dict[str, float]](dict)
    shuffled = built[(built["cohort"] == cohort) & ~built["control"].isin([REAL, EMPTY])]
    for (graph, control), left in (
        shuffled.groupby(["graph", "control"])["edges_left"].mean().items()
    ):
        kept[graph][control] = left
    return kept


def problems(results: Results) -> list[str]:
    """Trials that failed, by cause, and trials that have not run."""
    failed = results.failed
    causes = [first_line(error) for error in failed["error"]]
    groups = failed.assign(cause=causes).groupby(["cohort", "model", "cause"], sort=False).size()
    lines = [
        f"{counted(size, 'trial')} of {model} on {cohort} failed: {cause}"
        for (cohort, model, cause), size in groups[:_MOST_CAUSES].items()
    ]
    if others := int(groups[_MOST_CAUSES:].sum()):
        lines.append(f"{counted(others, 'more trial')} failed; trials.parquet has the causes.")
    planned = results.plan.drop_duplicates("trial_id")
    missing = planned[~planned["trial_id"].isin(results.trials["trial_id"])]
    if len(missing):
        sizes = missing.groupby(["cohort", "model"], sort=False).size()
        which = [f"{size:,} of {model} on {cohort}" for (cohort, model), size in sizes.items()]
        if len(which) > _MOST_CAUSES:
            which[_MOST_CAUSES:] = ["and more"]
        lines.append(
            f"The study is unfinished: {len(missing):,} of {len(planned):,} trials have not run "
            f"({', '.join(which)}). Answers rest on the models that finished on every split."
        )
    return lines


def rows_of(table: pd.DataFrame, cohort: str) -> list[Row]:
    return table[table["cohort"] == cohort].to_dict("records")


def arm_names(table: pd.DataFrame, prefix: str = "") -> list[str]:
    return [*map(arm_name, table[f"{prefix}model"], table[f"{prefix}graph"])]


def listed(items: Iterable[object], last: str = "and") -> str:
    *first, final = map(str, items)
    return f"{', '.join(first)} {last} {final}" if first else final


def number(value: float, spec: str = ".3f") -> str:
    return "n/a" if pd.isna(value) else format(value, f"{spec[:-3]}z{spec[-3:]}")


def amount(value: float) -> str:
    """To three digits, for a number in the user's own unit, which may have any size."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def interval(low: float, high: float, spec: str = ".3f") -> str:
    return "n/a" if pd.isna(low) else f"{number(low, spec)} to {number(high, spec)}"


def _answer(row: Row) -> Statement:
    """Its sentence starts with the conclusion."""
    headline, *detail = re.split(r"(?<=:) ", row["sentence"], maxsplit=1)
    return Statement(row["answer"], headline, "".join(detail))


def _verdict(row: Row, kept: dict[str, float], metric: Metric) -> Statement:
    parts = [_sentence(row["reason"])]
    if pd.notna(row.get("vs_empty")) and row["verdict"] != "not_used":
        parts.append(
            f"{metric.heading} is {row[metric.name]:.2f} with the graph and "
            f"{row[metric.name] - row['vs_empty']:.2f} with no edges ({_difference(row, 'empty')})."
        )
    if row["verdict"] in ("helps", "hurts"):
        p = "< 0.001" if row["p_holm"] < 0.001 else f"= {row['p_holm']:.3f}"
        parts.append(f"After Holm's correction, p {p}.")
    if advice := advice_sentence(row, "The graph"):
        parts.append(advice)
    for control, left in kept.items():
        if left > _BARELY_SHUFFLED:
            parts.append(f"The {control} control is weak: it keeps {left:.0%} of the real edges.")
    if pd.notna(row["vs_baseline"]):
        rival = row[f"baseline_{metric.name}"]
        parts.append(
            f"The best graph-free model, {row['baseline']}, scores {rival:.2f} "
            f"({row['model']} against it: {_difference(row, 'baseline')})."
        )
    elif pd.notna(row[metric.name]):
        parts.append("There is no graph-free result to compare with.")
    return Statement(row["verdict"], _HEADLINES[row["verdict"]].format(**row), " ".join(parts))


def _summary(rows: list[Row]) -> Statement:
    table = pd.DataFrame(rows)
    tally = table["verdict"].value_counts()
    counts = [f"{tally[one]} {one.replace('_', ' ')}" for one in _HEADLINES if one in tally]
    parts = [f"Of {len(rows)} pairs of a model and a graph, the verdicts are: {', '.join(counts)}."]
    if table["reason"].nunique() == 1 and "inconclusive" in tally:
        parts.append(_sentence(table["reason"].iloc[0]))
    if len(open_ones := table.dropna(subset="patients_needed")):
        typical = open_ones.sort_values("upper_bound").iloc[len(open_ones) // 2]
        parts.append(advice_sentence(typical, "In a typical inconclusive one, the graph"))
    if "helps" in tally:
        return Statement("helps", "A graph helps some models here.", " ".join(parts))
    return Statement("inconclusive", "No graph was shown to help any model.", " ".join(parts))


def recommendation(results: Results, cohort: str) -> Statement:
    (row,) = rows_of(results.recommendations, cohort)
    metric = results.typed_manifest.cohorts[cohort].task.metric
    if pd.isna(row["model"]):
        return Statement("recommendation", "No model is recommended.", _sentence(row["reason"]))
    score, low, high = (row[f"{metric.name}{end}"] for end in ("", "_low", "_high"))
    bounds = interval(min(low, 0.99), high, ".2f")  # rounding must not make it a certainty
    expected = (
        f"On new patients like these, expect {score:.2f} {metric.label} (95% interval "
        f"{bounds}), corrected for the choice."
    )
    headline = f"Use {arm_name(row['model'], row['graph'])}."
    return Statement("recommendation", headline, f"{_sentence(row['reason'])} {expected}")


def _difference(row: Row, rival: str) -> str:
    bounds = interval(row[f"vs_{rival}_low"], row[f"vs_{rival}_high"], "+.2f")
    return f"{number(row[f'vs_{rival}'], '+.2f')}, 95% interval {bounds}"


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
