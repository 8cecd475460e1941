"""A spec that was fitted to one graph encodes another."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense
from gcn_core.values.attributes import Attributes
from gcn_core.values.features import FeatureSpec


def attributes(numbers, **text):
    matrix = np.array(list(numbers.values()), np.float32).T
    return Attributes(matrix, tuple(numbers), pd.DataFrame(text, dtype="str"))


TRAINED = attributes({"age": [10, 20, 60], "vip": [0, 1, 1]}, floor=["1", "2", "attic"])
SPEC = FeatureSpec.fit(TRAINED)


def test_numbers_come_first_and_then_categories():
    assert dense(SPEC.encode(TRAINED)).tolist() == [
        [10, 0, 1, 0, 0],
        [20, 1, 0, 1, 0],
        [60, 1, 0, 0, 1],
    ]
    assert FeatureSpec.from_json(json.loads(json.dumps(SPEC.to_json()))) == SPEC


def test_only_dense_numbers_are_standardised():
    x = dense(SPEC.standardise(SPEC.encode(TRAINED)))
    assert (x[:, 0].mean(), x[:, 0].std()) == pytest.approx((0, 1), abs=1e-6)
    assert x[:, 1].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("new", "row"),
    [
        (attributes({"new": [5], "VIP": [1], "Age": [7]}, floor=["cellar"]), [7, 1, 0, 0, 0]),
        (attributes({"age": [7], "vip": [0], "floor": [2]}), [7, 0, 0, 1, 0]),
        (attributes({"age": [np.nan], "vip": [np.nan], "floor": [np.nan]}), [20, 0, 0, 0, 0]),
        (attributes({"vip": [1]}, age=["07"], floor=["attic"]), [7, 1, 0, 0, 1]),
    ],
    ids=["order, case and unseen values", "digits as categories", "blanks", "text as numbers"],
)
def test_new_files(new, row):
    assert dense(SPEC.encode(new)).tolist() == [row]


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="such as vip"):
        SPEC.encode(attributes({"age": [7]}, floor=["1"]))


@pytest.mark.parametrize(("width", "row"), [(2, [1, 1, 0]), (5, [1, 1, 1])])
def test_index_lists_may_be_narrower_or_wider(width, row):
    spec = FeatureSpec.fit(Attributes.of_matrix(np.eye(3)))
    lists = Attributes.of_matrix(sp.csr_array(np.ones((1, width))), open_ended=True)
    assert dense(spec.encode(lists)).tolist() == [row]
