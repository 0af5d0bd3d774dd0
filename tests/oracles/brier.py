"""Adds scikit-survival's integrated Brier score to survival.json, in an environment that has it."""

import json
from pathlib import Path

from sksurv.metrics import integrated_brier_score
from sksurv.util import Surv

path = Path(__file__).with_name("survival.json")
found = json.loads(path.read_text())
y = Surv.from_arrays(found["event"], found["time"])
found["integrated_brier"] = integrated_brier_score(y, y, found["survival"], found["times"])
path.write_text(json.dumps(found, separators=(",", ":")) + "\n")
