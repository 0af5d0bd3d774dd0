"""An explanation's clinical variables: what each is worth to the model, and its levels' effects."""

import pandas as pd

from omicsbench.core.cohort import Cohort
from omicsbench.core.features import CLINICAL
from omicsbench.results.tables import EXPLAINED_CLINICAL, Row
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.held_out import HeldOutPart
from omicsbench.stats.validation.endpoints import endpoints_of
from omicsbench.stats.validation.patients import PatientRows
from omicsbench.stats.validation.regression import adjusted_rows


def clinical_table(cohort: Cohort, positive: str | None, ranking: pd.DataFrame) -> pd.DataFrame:
    """`ranking` is that of the variables, with the columns of the genes'."""
    if ranking.empty:
        return EXPLAINED_CLINICAL.frame([])
    values = ClinicalValues.of(cohort.layers[CLINICAL].covariates, cohort.samples)
    everyone = HeldOutPart(cohort.labels, cohort.group_numbers(), cohort.samples)
    patients = PatientRows.of(everyone, values)
    endpoints = endpoints_of(cohort.task.at(()), positive)
    rows: list[Row] = []
    for endpoint in endpoints:
        rows += adjusted_rows(endpoint, patients)
    importances = ranking.rename(columns={"gene": "variable", "p": "importance_p"})
    importances = importances[["variable", "importance", "importance_p", "passes_null"]]
    effects = EXPLAINED_CLINICAL.frame(rows).drop(columns=importances.columns[1:])
    table = importances.merge(effects.astype({"variable": str}), "left", "variable")
    return EXPLAINED_CLINICAL.frame(table.assign(measure=endpoints[0].measure))
