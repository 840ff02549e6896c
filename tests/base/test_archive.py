import zipfile

import numpy as np

from voicefit.base.archive import read_archive, write_archive


def test_only_large_noisy_arrays_are_left_unpacked_and_numpy_reads_them_all(tmp_path, rng):
    noisy = rng.standard_normal((500, 600), np.float32)
    arrays = {"noisy": noisy, "turned": noisy.T, "small": noisy[0], "rounded": noisy.round()}
    write_archive(path := tmp_path / "a.npz", arrays)
    with zipfile.ZipFile(path) as archive:
        unpacked = {entry.filename for entry in archive.infolist() if entry.compress_size == entry.file_size}
    assert unpacked == {"content.noisy.npy", "content.turned.npy"}
    np.testing.assert_equal(read_archive(path, ()), arrays)
    with np.load(path) as numpys:
        np.testing.assert_equal({name: numpys[f"content.{name}"] for name in arrays}, arrays)
