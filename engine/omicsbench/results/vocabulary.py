"""Values and keys that the result tables share."""

NO_GRAPH = "none"  # the `graph` of a graph-free model
REAL = "real"  # the `control` of an arm that is no control

CONFIGURATION = ["nodes", "settings"]
ARM = ["model", "graph", "control"]

# The tables in a folder's analyses.
ANALYSES = (
    *("comparisons", "breakdown", "trends", "effects", "ensembles", "ranks", "drops"),
    *("calibration", "confusion", "unscored", "learning"),
    *("degrees", "hubs", "scale_free", "pathways"),
)
