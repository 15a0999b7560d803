import numpy as np
import pytest
from scipy import sparse

from skemb._native.row_writer import RowWriter
from skemb._native.rows import Rows


@pytest.mark.parametrize("n_blocks", [0, 1, 2, 9])
@pytest.mark.parametrize("capacity", [0, 30, 10_000])
def test_a_writer_stacks_its_blocks_whatever_its_capacity(n_blocks, capacity):
    dense = np.random.default_rng(0).integers(3, size=(n_blocks, 4, 7))
    writer = RowWriter(7, capacity)
    for block in dense:
        writer.append(Rows.of(sparse.csr_array(block)))
    assert np.array_equal(writer.finish().to_csr().toarray(), dense.reshape(-1, 7))
