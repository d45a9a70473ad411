import pytest


@pytest.mark.gate("fusion/wong-k0-de1-eta1", "fusion/ccfull", fitter="my_fitter:fit")
def test_accuracy(gate, dataset):
    gate.assert_no_regression(dataset)
