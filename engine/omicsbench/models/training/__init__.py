"""How every network is trained."""
