"""The benchmarks that count tokens rather than seconds, and so give the same figures on any machine."""

import pytest

from benchmarks.measures import caching, growth


@pytest.mark.parametrize("measure", [caching, growth])
def test_the_target_is_met(measure):
    (row,) = measure()
    assert row.met, row
