"""The examples reach what they claim."""

import numpy as np
import pytest


def test_mitsuba_brings_the_centers_from_a_third_of_a_radius_to_a_thirtieth():
    pytest.importorskip("mitsuba")
    import mitsuba_lenslets

    result = mitsuba_lenslets.recover()
    assert np.allclose(result.start_errors, 1 / 3)
    assert result.final_errors.max() < 1 / 30


def test_a_jax_loss_grows_the_dents_that_its_pictures_show():
    pytest.importorskip("jax")
    import jax_shading

    assert jax_shading.recover()[1] < 0.02


def test_a_mask_of_lenslets_makes_the_patterns_of_its_depths_differ():
    pytest.importorskip("jax")
    import jax_depth_mask

    before, after = (jax_depth_mask.differences(m).min() for m in jax_depth_mask.design(steps=20))
    assert after > 1.3 * before
