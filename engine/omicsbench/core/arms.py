"""An arm is a model on one graph or control. These are the words that name one."""

NO_GRAPH = "none"  # the `graph` of a graph-free model
REAL = "real"  # the `control` of an arm that is no control
EMPTY = "empty"  # the control without edges

ARM = ["model", "graph", "control"]
CONFIGURATION = ["nodes", "settings"]  # the columns that tell an arm's configurations apart


def arm_name(model: str, graph: str, control: str = REAL) -> str:
    name = model if graph == NO_GRAPH else f"{model} on {graph}"
    return name if control == REAL else f"{name} ({control} control)"
