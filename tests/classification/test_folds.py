import numpy as np
import pytest

from topicsieve.classification.folds import assign_folds


def test_folds_share_out_each_class_and_spare_a_lone_document():
    codes = np.repeat([0, 1, 2], [10, 1, 2])
    folds = assign_folds(codes, np.arange(13), 5, np.random.default_rng(0))
    assert np.bincount(folds[:10]).tolist() == [2] * 5
    assert folds[10] == -1
    assert folds[11] != folds[12]


def test_class_that_is_one_group_is_never_held_out():
    codes, groups = np.repeat([0, 1], 6), np.array([0] * 6 + [6, 6, 8, 8, 10, 10])
    folds = assign_folds(codes, groups, 5, np.random.default_rng(0))
    assert folds[:6].tolist() == [-1] * 6
    assert sorted(folds[6:]) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("seed", range(40))
def test_groups_stay_whole_and_every_training_set_has_every_class(seed):
    rng = np.random.default_rng(seed)
    codes = np.unique(rng.integers(8, size=25), return_inverse=True)[1]
    groups = rng.integers(12, size=25)
    folds = assign_folds(codes, groups, 3, rng)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert set(folds) - {-1} == set(range(folds.max() + 1))
    for fold in range(folds.max() + 1):
        assert set(codes[folds != fold]) == set(codes)
