import threading

import pytest

from voicefit import VoicefitError
from voicefit.base.files import file_name, read_text, replacing
from voicefit.base.workers import Workers


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(VoicefitError, match="No space"), replacing(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_names_stay_distinct_and_inside_their_folder(tmp_path):
    names = ["../x", "..", "/etc/x", "a/b", "a%2Fb", "a\\b", "C:x", "민아 1"]
    assert {(tmp_path / file_name(name)).resolve().parent for name in names} == {tmp_path.resolve()}
    assert len(set(map(file_name, names))) == len(names)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("café", encoding)
    with pytest.raises(VoicefitError, match=r"a\.txt is not UTF-8"):
        read_text(tmp_path / "a.txt")


def test_workers_keep_order_and_one_job_stays_on_this_thread():
    assert list(Workers(3).map(str, range(50))) == list(map(str, range(50)))
    assert set(Workers(1).map(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}
