import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pcadesk.core.codec.entropy import (
    AdaptiveTables,
    CoefficientCoder,
    DecodeError,
    RangeReader,
    RangeWriter,
    token_of,
)
from pcadesk.core.progress import silent

VALUES = st.sampled_from([0, 0, 1, -1]) | st.integers(1 - 2**24, 2**24 - 1)


def test_tokens_come_two_to_the_octave():
    magnitudes = [*range(70), *(3 * 2**n + near for n in range(23) for near in (-1, 0)), 2**24 - 1]
    expected = [m if m < 2 else 2 * m.bit_length() - 2 + int(f"{m:b}"[1]) for m in magnitudes]
    assert token_of(np.array(magnitudes)).tolist() == expected


@given(arrays(np.int32, array_shapes(min_dims=6, max_dims=6, max_side=3), elements=VALUES))
def test_any_planes_come_back(planes):
    writer, back = RangeWriter(), np.zeros_like(planes)
    CoefficientCoder().write(writer, list(planes), 0, silent)
    reader = RangeReader(writer.finish())
    CoefficientCoder().read(reader, list(back), 0, silent)
    reader.finish()
    assert np.array_equal(back, planes)


def test_the_tables_learn_to_within_two_percent_of_the_entropy():
    chances = np.array([0.02, 0.13, 0.7, 0.13, 0.02])
    values = np.random.default_rng(0).choice(
        np.arange(-2, 3, dtype=np.int32), (100, 500), p=chances
    )
    writer, tables = RangeWriter(), AdaptiveTables()
    for batch in values:
        writer.values(batch, np.zeros(len(batch), np.uint8), tables)
    entropy = -np.log2(chances[values + 2]).sum() / 8
    assert entropy < len(writer.finish()) < 1.02 * entropy


def test_a_million_zeros_take_a_few_bytes():
    writer = RangeWriter()
    CoefficientCoder().write(writer, [np.zeros((4, 4, 1, 250, 250), np.int8)], 0, silent)
    assert len(writer.finish()) < 40


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_floats_that_would_overflow_are_damage(value):
    writer = RangeWriter()
    writer.floats([value])
    with pytest.raises(DecodeError):
        RangeReader(writer.finish()).floats(1)
