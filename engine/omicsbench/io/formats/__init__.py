"""Tables as users have them, from text to AnnData. docs/input-files.md gives the rules."""
