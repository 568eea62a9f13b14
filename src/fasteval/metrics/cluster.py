"""scikit-learn's own ``sklearn.metrics.cluster``, under our name."""

import sys

from sklearn.metrics import cluster

sys.modules[__name__] = cluster
