import pytest
from fuzz_readers import PARSERS, fuzz


@pytest.mark.parametrize("parser", [name for name in PARSERS if name != "hdf"])
def test_a_damaged_file_gives_a_result_or_one_clear_line(parser):
    assert fuzz(parser, lambda done: done == 150) == {"": 150}
