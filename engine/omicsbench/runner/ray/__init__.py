"""The only folder that knows Ray."""
