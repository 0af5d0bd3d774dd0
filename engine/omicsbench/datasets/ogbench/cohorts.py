"""The facts of each cohort. Nothing here needs a download."""

from dataclasses import dataclass, field
from typing import Any

CITATION = "Cornelis, Mathe, Van Langendonck, Bernárdez and Miolane, 2026, arXiv:2605.15511"
GRAPH_FREE_MODELS = ("mlp", "elastic_net", "svm")
GNNS = ("gcn", "gin", "sage", "cheb", "gatv2", "mlagnn", "sagn", "gps")

_PAPER = "83299150394717f0646b1bd44d6a55392ab789db"
_LATER = "4da96d838e81dc3f3da3c559925eea9bd356111e"
# As croissant_omicsgbench.json names it, in geometric-intelligence/OmicsGBench at 62fd9a881202.
MENDED_REVISION = "893d31a6d47df9e49ed39c7b8f31d3fbb37cd711"
_COVARIATES = ("age", "sex", "bmi", "race")
_MLOMICS_TERMS = "the terms of MLOmics and of TCGA's open-access data"
_MLOMICS = "Yang et al., Scientific Data, 2025, doi:10.1038/s41597-025-05235-x"


@dataclass(frozen=True)
class Published:
    """Test macro-F1 of the configuration with the best validation score, on the paper's split."""

    graph_free: tuple[float, ...]  # of each of GRAPH_FREE_MODELS
    gnn_range: tuple[float, float]  # the worst and the best of GNNS


@dataclass(frozen=True)
class Mending:
    """OgBench's later files hold the cohort unadjusted, with a side file for what splits need."""

    leak: str  # in the files that it first published
    side_file: str
    columns: tuple[str, ...]  # of that file
    keys: dict[str, Any] = field(default_factory=dict)  # of the cohort, that use those columns
    note: str = ""


@dataclass(frozen=True)
class PaperCohort:
    shape: tuple[int, int]  # patients and genes
    classes: tuple[str, ...]  # in the order of their numbers in the files
    source: str
    citation: str
    licence: str = "public in GEO, under its submitters' rights"
    prefix: str | None = None  # of its files, if that is not its name
    revision: str = _PAPER  # of the files as first published
    published: Published | None = None
    mending: Mending | None = None
    note: str = ""
    species: int | None = None  # if its genes are not human


OGBENCH_COHORTS = {
    "heritage": PaperCohort(
        shape=(654, 4_976),
        prefix="motrpac",
        classes=("non-responder", "responder"),
        source="HERITAGE plasma proteomics (SomaLogic), from the MoTrPAC Data Hub",
        licence="the terms of the MoTrPAC Data Hub",
        citation="the HERITAGE Family Study",
        published=Published((0.495, 0.454, 0.477), (0.475, 0.576)),
        mending=Mending(
            "age, sex, BMI and race were regressed out with held-out patients in view",
            "covariates",
            _COVARIATES,
            {"covariates": [*_COVARIATES]},
        ),
        note="The patients were enrolled as families, which the files do not name, so a split may "
        "divide relatives.",
    ),
    "parkinsons": PaperCohort(
        shape=(535, 21_755),
        classes=("MCI or normal", "dementia"),
        source="blood expression in Parkinson's disease",
        citation="GEO series GSE99039",
        published=Published((0.747, 0.772, 0.724), (0.559, 0.750)),
        mending=Mending(
            "the hybridisation batches, which go with the label, are not kept apart",
            "sample_meta",
            ("batch",),
            {"group": "batch"},
            "The groups are hybridisation batches.",
        ),
    ),
    "addneuromed": PaperCohort(
        shape=(711, 17_197),
        classes=("AD", "CTL", "MCI"),
        source="blood expression in Alzheimer's disease",
        citation="GEO series GSE63063",
        published=Published((0.511, 0.487, 0.507), (0.419, 0.514)),
        mending=Mending(
            "ComBat removed the platforms' effect with held-out patients in view",
            "batches",
            ("batch",),
            {"batch": "batch"},
        ),
    ),
    "brca": PaperCohort(
        shape=(640, 19_049),
        classes=("LumA", "Her2", "LumB", "Basal"),
        source="gene-level methylation of TCGA breast tumours, from MLOmics GS-BRCA",
        licence=_MLOMICS_TERMS,
        citation=_MLOMICS,
        published=Published((0.840, 0.837, 0.811), (0.778, 0.837)),
    ),
    "smoking": PaperCohort(
        shape=(464, 20_763),
        revision=_LATER,
        classes=("never", "ever"),
        source="promoter methylation in blood",
        citation="GEO series GSE50660",
        mending=Mending(
            "each gene's probe was chosen with the labels of held-out patients",
            "probe_map",
            ("probe_id", "gene"),
            note="Each gene is the mean of its promoter's probes.",
        ),
    ),
    "ov": PaperCohort(
        shape=(284, 14_229),
        revision=_LATER,
        classes=("Immunoreactive", "Mesenchymal", "Proliferative", "Differentiated"),
        source="expression of TCGA ovarian tumours, from MLOmics GS-OV",
        licence=_MLOMICS_TERMS,
        citation=_MLOMICS,
        note="In OgBench's files, genes with many zeros among all patients were dropped.",
    ),
    "tuberculosis": PaperCohort(
        shape=(561, 3_814),
        revision=_LATER,
        classes=("NEG", "POS"),
        source="serum antibodies against the M. tuberculosis proteome",
        citation="GEO series GSE19433",
        mending=Mending(
            "the countries, some of which have a single class, are not kept apart",
            "batches",
            ("batch",),
            {"group": "batch"},
            "The groups and batches are countries.",
        ),
        species=83332,
    ),
}
