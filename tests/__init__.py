import os

import pytest

# Tests run side by side, and threads that wait for a busy core spin.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")

pytest.register_assert_rewrite("tests.lab")
