"""The dcor package's plain method.

Its fast ones compile for a minute on import, into a cache that two test processes can corrupt.
"""

from functools import partial
from unittest import mock

import numba

with mock.patch.object(numba.config, "DISABLE_JIT", True), mock.patch.object(numba, "guvectorize"):
    import dcor

distance_correlation = partial(dcor.distance_correlation, method="naive")
