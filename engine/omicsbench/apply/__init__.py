"""Using a finished study: refitting its models, to predict new patients and to explain."""
