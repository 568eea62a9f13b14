import os
import signal

import pytest
from hypothesis import HealthCheck, Phase, settings

from .modes import MODES, kernel_mode

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],  # the thorough profile shrinks failures too
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False, phases=Phase
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A job started in the background ignores SIGINT, which some tests send themselves."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(params=MODES)
def mode(request):
    """Run a test on the widest vectors, on the baseline, and on AVX2 in tiny threaded chunks."""
    with kernel_mode(**MODES[request.param]):
        yield request.param
