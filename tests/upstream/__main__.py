"""Run the tests in scikit-learn's wheel against fasteval: ``python -m tests.upstream AREA``.

The tests run where they are installed. Their imports of public names get ours, and scikit-learn
itself is left as it is. Exception and warning classes are checked; their wording is not.
"""

import sys

import pytest

SUITES = {
    "metrics": ["classification", "ranking", "regression", "common", "score_objects"],
    "model_selection": ["split", "validation", "search"],
}

area, *options = sys.argv[1:] or [""]
if area not in SUITES:
    sys.exit(f"usage: python -m tests.upstream {'|'.join(SUITES)} [pytest options]")
modules = [f"sklearn.{area}.tests.test_{name}" for name in SUITES[area]]
plugins = ["-p", "tests.upstream.plugin", "-p", "no:cacheprovider"]
quietly = ["-q", "--tb=line", "--disable-warnings", "-k", "not array_api"]
sys.exit(pytest.main(["-o", "addopts=", *plugins, *quietly, "--pyargs", *modules, *options]))
