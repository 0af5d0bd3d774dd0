"""Models and their training: arrays in, predictions out. `catalog` has them all."""
