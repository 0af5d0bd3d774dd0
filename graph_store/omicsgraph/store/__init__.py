"""`GraphStore`: what users add to a store, and ask of it."""
