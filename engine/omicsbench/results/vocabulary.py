"""Values and keys that the result tables share."""

NO_GRAPH = "none"  # the `graph` of a graph-free model
REAL = "real"  # the `control` of an arm that is no control

CONFIGURATION = ["nodes", "settings"]
