"""From a layer's raw values to a model's input. `preparation` has the order of the steps."""
