"""The report's sections on the genes that `explain` found."""

from collections.abc import Iterator

import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.arms import arm_name
from omicsbench.core.features import CLINICAL
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section
from omicsbench.report.figure import Figure
from omicsbench.report.neighbourhood import neighbourhood
from omicsbench.report.sentences import listed
from omicsbench.report.vega import layer, name, number
from omicsbench.results.explanations import TOP, Explanation

_OUTCOMES = ["passes the null", "does not"]
_MOST_NAMED, _SETS_LISTED = 8, 10
_SCORES = "importance p passes_null stability"


def gene_sections(cohort: CohortView, explanation: Explanation) -> Iterator[Section]:
    arm = arm_name(explanation.model, explanation.graph)
    genes, edges = explanation.genes[:TOP], explanation.edges[:TOP]
    passing = explanation.genes["symbol"][explanation.genes["passes_null"]].tolist()
    text = "No gene matters more to it than the best one does when the labels are shuffled."
    if passing:
        others = len(passing) - _MOST_NAMED
        names = listed([*passing[:_MOST_NAMED], *([f"{others:,} more"] if others > 0 else [])])
        text = f"{_count_passing(cohort, explanation.genes)} passed the null: {names}."
    has_ids, has_effects = any(genes["gene"] != genes["symbol"]), any(genes["effect"].notna())
    shown = f"symbol {'gene' * has_ids} {_SCORES} {'direction effect' * has_effects}"
    headings = {"gene": "Feature"}
    if has_effects:
        measure = genes["effect_measure"].dropna().iloc[0]
        headings["effect"] = measure[0].upper() + measure[1:]
    yield Section(
        f"The genes behind {arm}",
        text,
        _importances(genes, arm),
        neighbourhood(cohort, explanation),
        HtmlTable("genes", genes, shown, headings=headings),
        HtmlTable("edges", edges, f"symbol other_symbol {_SCORES}") if len(edges) else None,
        how="Importance is how far a gene moves test patients towards their true outcome. A gene "
        f"passes if it beats the best gene in 95% of {explanation.permutations} refits on permuted "
        f"labels. Stability is the share of {explanation.splits} splits with the gene in their top "
        f"{TOP}. Correlated genes share their importance."
        + " An effect is of the gene alone, in all patients, and flatters the top of a list."
        * has_effects,
    )
    if len(explanation.gene_sets):
        yield _gene_sets(explanation.gene_sets, arm)


def _count_passing(cohort: CohortView, genes: pd.DataFrame) -> str:
    """Clinical terms are ranked with the genes, but are none."""
    selected, prefix = cohort["genes"], f"{CLINICAL}:" if len(cohort.facts.layers) > 1 else ""
    terms = prefix + selected["gene"][selected["layer"] == CLINICAL]
    is_term = genes["gene"][genes["passes_null"]].isin(terms)
    counts = {"gene": int((~is_term).sum()), "clinical term": int(is_term.sum())}
    return listed(counted(count, what) for what, count in counts.items() if count)


def _importances(genes: pd.DataFrame, arm: str) -> Figure:
    """Two features of one symbol keep a bar each."""
    is_shared = genes["symbol"].duplicated(keep=False)
    rows = genes["symbol"].mask(is_shared, genes["symbol"] + " (" + genes["gene"] + ")")
    outcomes = [_OUTCOMES[not passes] for passes in genes["passes_null"]]
    drawn = genes[["importance"]].assign(row=rows, outcome=outcomes)
    colours = {"domain": _OUTCOMES, "range": [vega.COLOURS[1], "#b8c0c8"]}
    x = number("importance", "Importance", zero=True)
    marks = [layer("bar", y=name("row"), x=x, color=name("outcome", scale=colours))]
    marks += [vega.guide(x=needed) for needed in genes["needed"].dropna()[:1]]
    spec = vega.chart(drawn, layer=marks, title=arm, width=280, height={"step": 18})
    caption = (
        "The dashed line is what a gene needs to pass." if len(marks) > 1 else "The top genes."
    )
    return Figure("genes", caption, spec)


def _gene_sets(sets: pd.DataFrame, arm: str) -> Section:
    text = "No gene set holds clearly more of the top genes than shuffled labels give one."
    if clear := sets["gene_set"][sets["passes_null"]].tolist():
        text = f"{counted(len(clear), 'gene set')} stood out, led by {clear[0]}."
    shown = "gene_set listed expected measured fdr passes_null genes_found"
    return Section(
        f"Gene sets among the genes behind {arm}",
        text,
        HtmlTable("gene-sets", sets[: max(len(clear), _SETS_LISTED)], shown),
        how=f"The list is the genes that pass, and at least the top {TOP}. The background is all "
        "measured genes. A set passes if its false discovery rate is under 0.05 and it beats the "
        "best set under permuted labels.",
    )
