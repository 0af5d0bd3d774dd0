"""From a layer's raw values to a model's input: fitted on training rows, and applied to any."""
