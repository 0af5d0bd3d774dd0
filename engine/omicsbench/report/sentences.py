"""The results in plain words, for the report and the terminal alike."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.arms import arm_name
from omicsbench.core.contrasts import SIGNAL
from omicsbench.core.metrics import METRICS
from omicsbench.core.priors import shuffles
from omicsbench.core.reasons import Reason
from omicsbench.report.phrasing import NEARLY_CERTAIN, SMALLEST_P, advice_sentence
from omicsbench.report.positive_controls import finders, what_would_be_found, why_not_vouched
from omicsbench.report.words import VERDICT_HEADLINES
from omicsbench.results.answers import Advice
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.results import StoredResults
from omicsbench.results.status import first_line
from omicsbench.results.tables import Row

# Past this share of original edges, a shuffled graph is too like the real one to be a fair null.
_BARELY_SHUFFLED = 0.5
_MOST_IN_FULL = 2  # verdicts, beyond which they would bury the other answers
_MOST_CAUSES = 20  # of failures, which is about a screen
_WHOLE_FROM = 100  # where three digits leave no decimal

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


def answers(results: StoredResults, cohort: str) -> list[Statement]:
    stated = questions(results, cohort)
    signal = stated.pop(SIGNAL)
    return [
        signal,
        *main_verdicts(results, cohort),
        *stated.values(),
        recommendation(results, cohort),
    ]


def questions(results: StoredResults, cohort: str) -> dict[str, Statement]:
    stated = {}
    for row in rows_of(results.answers, cohort):
        evidence = row["sentence"].removeprefix(row["conclusion"]).strip()
        stated[row["question"]] = Statement(row["answer"], row["conclusion"], evidence)
    return stated


def main_verdicts(results: StoredResults, cohort: str) -> list[Statement]:
    """Where there are many, one sentence sums them up, and the clearest ones follow."""
    statements = verdicts(results, cohort)
    if len(statements) <= _MOST_IN_FULL:
        return statements
    rows = rows_of(results.verdicts, cohort)
    metric = results.typed_manifest.cohorts[cohort].task.metric
    clear = [place for place, row in enumerate(rows) if row["verdict"] in ("helps", "hurts")]
    clear.sort(key=lambda place: (rows[place]["verdict"], -rows[place][metric.name]))
    return [_summary(rows), *(statements[place] for place in clear[:_MOST_IN_FULL])]


def pooled_in_short(results: StoredResults) -> list[Statement]:
    """One statement for each metric."""
    statements = []
    for metric, rows in over_several(results).groupby("metric"):
        helped = rows[rows["verdict"] == "helps"]
        verdicts = rows.to_dict("records")
        # A model that missed the planted effect counts only where it shows a sign of a gain.
        counted = finders(verdicts) + [row for row in verdicts if row["difference_low"] > 0]
        kind = "inconclusive"
        claim = "no graph was shown to help."
        if len(helped):
            kind = "helps"
            claim = f"a graph helps: {listed(arm_names(helped))}."
            detail = f"The largest mean gain is {helped['difference'].max():.3f}."
        elif obstacle := why_not_vouched(verdicts):
            detail = f"The mean gain is at most {rows['upper_bound'].max():z.3f}, but {obstacle}."
        else:
            most = max(row["upper_bound"] for row in counted)
            models = listed(dict.fromkeys(row["model"] for row in counted))
            detail = f"For {models}, the mean gain is at most {most:z.3f}. "
            detail += what_would_be_found(verdicts)
            if all(row["verdict"] != "inconclusive" for row in counted):
                kind = "no_gain"
                claim = "graphs add nothing worth having."
        scope = f"Over the cohorts that are scored by {METRICS[metric].label},"
        statements.append(Statement(kind, f"{scope} {claim}", detail))
    return statements


def pooled(results: StoredResults, metric: str | None = None) -> list[Statement]:
    """The verdicts that rest on several cohorts, of one metric or of all."""
    rows = over_several(results)
    if metric:
        rows = rows[rows["metric"] == metric]
    statements = []
    for row in rows.to_dict("records"):
        spread = interval(row["prediction_low"], row["prediction_high"], "+.3f")
        detail = (
            f"{_sentence(row['reason'])} Over {row['cohorts']} cohorts it adds "
            f"{number(row['difference'], '+.3f')} {METRICS[row['metric']].label} (95% interval "
            f"{interval(row['difference_low'], row['difference_high'], '+.3f')}), and at most "
            f"{number(row['upper_bound'])}. In a further cohort, expect {spread}."
        )
        statements.append(_verdict_statement(row, detail))
    return statements


def over_several(results: StoredResults) -> pd.DataFrame:
    return results.pooled[results.pooled["cohorts"] > 1]


def verdicts(results: StoredResults, cohort: str) -> list[Statement]:
    facts = results.typed_manifest.cohorts[cohort]
    kept = edges_kept(results, cohort)
    rows = rows_of(results.verdicts, cohort)
    return [_verdict(row, kept.get(row["graph"], {}), facts) for row in rows]


def edges_kept(results: StoredResults, cohort: str) -> dict[str, dict[str, float]]:
    """By graph and shuffled control, the mean share of real edges that the shuffle left."""
    built = results.graphs[results.graphs["cohort"] == cohort]
    shuffled = built[built["control"].isin(shuffles(built["control"].unique()))]
    means = shuffled.groupby(["graph", "control"])["edges_left"].mean()
    kept: dict[str, dict[str, float]] = defaultdict(dict)
    for (graph, control), share in means.items():
        kept[graph][control] = share
    return kept


def problems(results: StoredResults) -> list[str]:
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
    controls = results.positive_controls
    unfinished = controls[controls["reason_code"] == Reason.UNFINISHED]
    # Where a model's other trials failed too, their cause is the same.
    unfinished = unfinished[~unfinished["model"].isin(failed["model"])]
    for row in unfinished.drop_duplicates(["cohort", "model"])[:_MOST_CAUSES].itertuples():
        outcome = "have not all run" if pd.isna(row.error) else f"failed: {row.error}"
        lines.append(f"The positive controls of {row.model} on {row.cohort} {outcome}")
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


def recommendation(results: StoredResults, cohort: str) -> Statement:
    (row,) = rows_of(results.recommendations, cohort)
    if pd.isna(row["model"]):
        return Statement("recommendation", "No model is recommended.", _sentence(row["reason"]))
    metric = results.typed_manifest.cohorts[cohort].task.metric
    low = min(row[f"{metric.name}_low"], NEARLY_CERTAIN)
    ends = interval(low, row[f"{metric.name}_high"], ".2f")
    expected = (
        f"On new patients like these, expect {row[metric.name]:.2f} {metric.label} (95% interval "
        f"{ends}), corrected for the choice."
    )
    headline = f"Use {arm_name(row['model'], row['graph'])}."
    return Statement("recommendation", headline, f"{_sentence(row['reason'])} {expected}")


def rows_of(table: pd.DataFrame, cohort: str) -> list[Row]:
    return table[table["cohort"] == cohort].to_dict("records")


def arm_names(table: pd.DataFrame, prefix: str = "") -> list[str]:
    return [*map(arm_name, table[f"{prefix}model"], table[f"{prefix}graph"])]


def levels(effects: pd.DataFrame) -> list[str]:
    """What each row of a table of adjusted effects compares."""
    names = []
    for row in effects.itertuples():
        name = "" if pd.isna(row.level) else row.level
        if pd.notna(row.reference):
            name += f" against {row.reference}"
        names.append(f"{name}, for {row.label}" if effects["label"].nunique() > 1 else name)
    return names


def listed(items: Iterable[object], last: str = "and") -> str:
    *first, final = map(str, items)
    return f"{', '.join(first)} {last} {final}" if first else final


def number(value: float, spec: str = ".3f") -> str:
    """`spec` ends in a precision such as .3f. A value that rounds to zero gets no minus."""
    sign = spec[:-3]
    precision = spec[-3:]
    return "n/a" if pd.isna(value) else format(value, f"{sign}z{precision}")


def amount(value: float) -> str:
    """To three digits, for a number in the user's own unit, which may have any size."""
    if abs(value) >= _WHOLE_FROM:
        return f"{value:,.0f}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def interval(low: float, high: float, spec: str = ".3f") -> str:
    return "n/a" if pd.isna(low) else f"{number(low, spec)} to {number(high, spec)}"


def _verdict(row: Row, kept: dict[str, float], facts: CohortFacts) -> Statement:
    metric = facts.task.metric
    score = row[metric.name]
    parts = [_sentence(row["reason"])]
    if pd.notna(row["difference"]) and row["verdict"] != "not_used":
        parts.append(
            f"{metric.heading} is {score:.2f} with the graph and "
            f"{score - row['difference']:.2f} with no edges ({_difference(row, 'difference')})."
        )
    if pd.notna(row["genes"]):
        parts.append(_what_was_tested(row, facts.genes))
    if row["verdict"] in ("helps", "hurts"):
        p = f"< {SMALLEST_P}" if row["p_holm"] < SMALLEST_P else f"= {row['p_holm']:.3f}"
        parts.append(f"After Holm's correction, p {p}.")
    if pd.notna(row["patients_needed"]):
        parts.append(advice_sentence(_advice(row), "The graph"))
    for control, share in kept.items():
        if share > _BARELY_SHUFFLED:
            parts.append(f"The {control} control is weak: it keeps {share:.0%} of the real edges.")
    if pd.notna(row["vs_baseline"]):
        rival_score = row[f"baseline_{metric.name}"]
        parts.append(
            f"The best graph-free model, {row['baseline']}, scores {rival_score:.2f} "
            f"({row['model']} against it: {_difference(row, 'vs_baseline')})."
        )
    elif pd.notna(score):
        parts.append("There is no graph-free result to compare with.")
    return _verdict_statement(row, " ".join(parts))


def _what_was_tested(row: Row, genes: int) -> str:
    seen = f"{row['genes']:,.0f} of {genes:,} genes" if row["genes"] < genes else "all genes"
    if row["genes"] < genes and pd.notna(row["selector"]):
        seen += f", selected by {row['selector']},"
    edges = f"{row['edges']:,.0f} edges"
    if pd.notna(row["edge_share"]):
        edges += f" ({100 * row['edge_share']:.3g}% of the whole graph's)"
    tested = f"It saw {seen} and {edges}."
    if pd.notna(row["prediction_correlation"]) and row["verdict"] != "not_used":
        correlation = number(row["prediction_correlation"])
        tested += f" Its predictions with and without the graph correlate at {correlation}."
    return tested


def _verdict_statement(row: Row, detail: str) -> Statement:
    return Statement(row["verdict"], VERDICT_HEADLINES[row["verdict"]].format(**row), detail)


def _summary(rows: list[Row]) -> Statement:
    table = pd.DataFrame(rows)
    tally = table["verdict"].value_counts()
    verdicts_found = [verdict for verdict in VERDICT_HEADLINES if verdict in tally]
    counts = [f"{tally[verdict]} {verdict.replace('_', ' ')}" for verdict in verdicts_found]
    parts = [f"Of {len(rows)} pairs of a model and a graph, the verdicts are: {', '.join(counts)}."]
    if "inconclusive" in tally and table["reason"].nunique() == 1:  # it is said once for all
        parts.append(_sentence(rows[0]["reason"]))
    advised = table.dropna(subset="patients_needed").sort_values("upper_bound")
    if len(advised):
        typical = _advice(advised.iloc[len(advised) // 2])
        parts.append(advice_sentence(typical, "In a typical inconclusive one, the graph"))
    if "helps" not in tally:
        obstacle = why_not_vouched(rows)
        parts.append(_sentence(obstacle) if obstacle else what_would_be_found(rows))
    if "helps" in tally:
        return Statement("helps", "A graph helps some models here.", " ".join(parts))
    return Statement("inconclusive", "No graph was shown to help any model.", " ".join(parts))


def _advice(verdict: Row) -> Advice:
    return Advice(*(verdict[column] for column in Advice._fields))


def _difference(row: Row, column: str) -> str:
    ends = interval(row[f"{column}_low"], row[f"{column}_high"], "+.2f")
    return f"{number(row[column], '+.2f')}, 95% interval {ends}"


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
