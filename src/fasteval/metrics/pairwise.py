"""scikit-learn's own ``sklearn.metrics.pairwise``, under our name."""

import sys

from sklearn.metrics import pairwise

sys.modules[__name__] = pairwise
