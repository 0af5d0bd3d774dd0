"""The report's sections on the genes that `explain` found."""

from collections.abc import Iterator

import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.arms import arm_name
from omicsbench.core.features import CLINICAL
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.neighbourhood import neighbourhood
from omicsbench.report.sentences import levels, listed
from omicsbench.report.vega import layer, name, number
from omicsbench.results.explanations import TOP, Explanation

_PASSES = "passes the null"
_FAILS = "does not"
_MOST_NAMED = 8  # genes in a sentence, which only counts the others
_SETS_LISTED = 10  # rows of the table of gene sets, unless more sets pass
_SCORES = "importance p passes_null stability"


def gene_sections(cohort: CohortView, explanation: Explanation) -> Iterator[Section]:
    arm = arm_name(explanation.model, explanation.graph)
    if len(explanation.genes):
        yield _genes(cohort, explanation, arm)
    if len(explanation.clinical):
        yield _clinical(explanation.clinical, arm)
    if len(explanation.gene_sets):
        yield _gene_sets(explanation.gene_sets, arm)
    if len(explanation.communities):
        yield _communities(explanation.communities, arm)


def _genes(cohort: CohortView, explanation: Explanation, arm: str) -> Section:
    genes = explanation.genes[:TOP]
    edges = explanation.edges[:TOP]
    how = (
        "Importance is how far a gene moves test patients towards their true outcome. A gene "
        f"passes if it beats the best gene in 95% of {explanation.permutations} refits on permuted "
        f"labels. Stability is the share of {explanation.splits} splits with the gene in their top "
        f"{TOP}. Correlated genes share their importance."
    )
    has_ids = any(genes["gene"] != genes["symbol"])
    shown = f"symbol gene {_SCORES}" if has_ids else f"symbol {_SCORES}"
    headings = {"gene": "Feature"}
    if genes["effect"].notna().any():
        shown += " direction effect"
        measure = genes["effect_measure"].dropna().iloc[0]
        headings["effect"] = measure[0].upper() + measure[1:]
        how += " An effect is of the gene alone, in all patients, and flatters the top of a list."
    return Section(
        f"The genes behind {arm}",
        _conclusion(cohort, explanation.genes),
        _importances(genes, arm),
        neighbourhood(cohort, explanation),
        HtmlTable("genes", genes, shown, headings=headings),
        HtmlTable("edges", edges, f"symbol other_symbol {_SCORES}") if len(edges) else None,
        how=how,
    )


def _clinical(rows: pd.DataFrame, arm: str) -> Section:
    passing = rows["variable"][rows["passes_null"]].unique()
    text = "None matters more to it than the best one does when the labels are shuffled."
    if len(passing):
        text = f"{counted(len(passing), 'variable')} passed the null: {listed(passing)}."
    shown = f"variable importance passes_null level patients {with_interval('effect')} p"
    headings = {"effect": rows["measure"].iloc[0].capitalize()}
    return Section(
        f"The clinical variables behind {arm}",
        text,
        HtmlTable("clinical", rows.assign(level=levels(rows)), shown, headings=headings),
        how="A variable's importance is that of all its terms, and is tested as a gene's. The "
        "effects are from one regression on all clinical variables and no omics, among the "
        "patients who have every value.",
    )


def _communities(communities: pd.DataFrame, arm: str) -> Section:
    first = communities.iloc[0]
    shown = "community term genes selected importance"
    if communities["gene_set"].notna().any():
        shown += " gene_set"
    return Section(
        f"The communities behind {arm}",
        f"The most important is {first['community']}, which {first['selected']:.0%} of the splits "
        "took.",
        HtmlTable("communities", communities, shown, headings={"gene_set": "Nearest gene set"}),
        how="A community is named after its best-connected genes; communities.csv lists all. Means "
        "is their mean z-score, and coherence is how far neighbours deviate together. A subnetwork "
        "is the coherence of a part that was searched for. An importance near 0 marks a term that "
        "was taken in vain.",
    )


def _conclusion(cohort: CohortView, genes: pd.DataFrame) -> str:
    passing = genes["symbol"][genes["passes_null"]].tolist()
    if not passing:
        return "No gene matters more to it than the best one does when the labels are shuffled."
    names = passing[:_MOST_NAMED]
    if len(passing) > _MOST_NAMED:
        names.append(f"{len(passing) - _MOST_NAMED:,} more")
    return f"{_count_passing(cohort, genes)} passed the null: {listed(names)}."


def _count_passing(cohort: CohortView, genes: pd.DataFrame) -> str:
    """An explanation before version 4 has clinical terms among its genes."""
    selected = cohort["genes"]
    prefix = f"{CLINICAL}:" if len(cohort.facts.layers) > 1 else ""
    terms = prefix + selected["gene"][selected["layer"] == CLINICAL]
    is_term = genes["gene"][genes["passes_null"]].isin(terms)
    counts = {"gene": int((~is_term).sum()), "clinical term": int(is_term.sum())}
    return listed(counted(count, what) for what, count in counts.items() if count)


def _importances(genes: pd.DataFrame, arm: str) -> Figure:
    """Two features of one symbol keep a bar each."""
    is_shared = genes["symbol"].duplicated(keep=False)
    rows = genes["symbol"].mask(is_shared, genes["symbol"] + " (" + genes["gene"] + ")")
    outcomes = [_PASSES if passes else _FAILS for passes in genes["passes_null"]]
    drawn = genes[["importance"]].assign(row=rows, outcome=outcomes)
    colours = {"domain": [_PASSES, _FAILS], "range": [vega.COLOURS[1], "#b8c0c8"]}
    x = number("importance", "Importance", zero=True)
    marks = [layer("bar", y=name("row"), x=x, color=name("outcome", scale=colours))]
    caption = "The top genes."
    needed = genes["needed"].dropna().tolist()
    if needed:
        marks.append(vega.guide(x=needed[0]))
        caption = "The dashed line is what a gene needs to pass."
    spec = vega.chart(drawn, layer=marks, title=arm, width=280, height={"step": 18})
    return Figure("genes", caption, spec)


def _gene_sets(sets: pd.DataFrame, arm: str) -> Section:
    text = "No gene set holds clearly more of the top genes than shuffled labels give one."
    clear = sets["gene_set"][sets["passes_null"]].tolist()
    if clear:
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
