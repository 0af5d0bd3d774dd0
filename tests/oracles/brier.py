"""Adds scikit-survival's integrated Brier score to survival.json, in an environment that has it."""

import json
from pathlib import Path

import numpy as np
from sksurv.metrics import integrated_brier_score
from sksurv.util import Surv

path = Path(__file__).with_name("survival.json")
found = json.loads(path.read_text())
# It takes a censoring for earlier than an event at the same time. The times are whole months, so
# moving each censoring a little later, and the scored times later still, puts them in order.
is_event = np.array(found["event"], bool)
y = Surv.from_arrays(is_event, found["time"] + 0.25 * ~is_event)
times = np.add(found["times"], 0.5)
found["integrated_brier"] = integrated_brier_score(y, y, found["survival"], times)
path.write_text(json.dumps(found, separators=(",", ":")) + "\n")
