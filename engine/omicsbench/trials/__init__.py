"""From a study to trials, and from a trial to its record. Nothing here knows Ray."""
