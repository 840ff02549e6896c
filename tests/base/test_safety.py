"""Kills, full disks, hostile names and damaged files."""

import gzip
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from toys import refusals

import voicefit
from voicefit.adaptation.chains import parse_chain
from voicefit.base.files import read_text, write_text
from voicefit.corpus.audio import Audio
from voicefit.corpus.manifest import read_manifest
from voicefit.language.lexicon import read_lexicon

FORMAT_1 = Path(__file__).parents[1] / "model" / "format-1"


def saving(path, before="", again=""):
    code = f"import voicefit, sys\nm = voicefit.load_model(sys.argv[1])\n{before}\nprint(flush=True)\n"
    code += f"{again}m.save(sys.argv[2])"
    return subprocess.Popen(
        [sys.executable, "-c", code, FORMAT_1 / "toy.model", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def test_a_kill_at_any_moment_leaves_a_whole_file(tmp_path, rng):
    (model := voicefit.load_model(FORMAT_1 / "toy.model")).save(path := tmp_path / "a.model")
    for wait in rng.uniform(0.01, 0.05, 6):
        with saving(path, again="while True: ") as process:
            process.stdout.readline()
            time.sleep(wait)
            assert process.poll() is None
            process.kill()
        assert voicefit.load_model(path).fingerprint == model.fingerprint


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file sizes")
def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a.model").write_text("old")
    told = saving(path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))").communicate()[1]
    assert (b"cannot write" in told, path.read_text(), list(tmp_path.iterdir())) == (True, "old", [path])


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    write_text(path, "hello")
    assert (os.read(reader, 9), path.is_fifo()) == (b"hello", True)
    os.close(reader)


def test_names_cannot_leave_the_output_folder(run, corpus, tmp_path):
    rows = f"id,speaker,audio,text\n../../a,../../b,{corpus[0].audio},{json.dumps(corpus[0].text().strip())}\n"
    (manifest := tmp_path / "m.csv").write_text(rows)
    for command in ("adapt", "align"):
        assert run(command, manifest, "-o", tmp_path / "x/y/out")[0] == 0
    assert [path.parent for path in tmp_path.rglob("*") if path.is_file() and path != manifest] == [
        tmp_path / "x/y/out"
    ] * 2


def test_corrected_guesses_are_an_input_and_stay_as_they_are(run, corpus, tmp_path):
    (tmp_path / "m.csv").write_text(f"audio,text\n{corpus[0].audio},zorblat quuxen\n")
    (own := tmp_path / "guessed-words.txt").write_text("zorblat Z AO R\n")
    run("align", tmp_path / "m.csv", "-o", tmp_path, "--extra-lexicon", own)
    assert (own.read_text(), "quuxen" in (tmp_path / "more-guessed-words.txt").read_text()) == (
        "zorblat Z AO R\n",
        True,
    )


def test_sizes_past_the_limits_are_refused_unread(tmp_path, model):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(30 << 20)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"a" * (40 << 20)))
    for read in (lambda: voicefit.load_model(grammar=tmp_path / "big.txt"), lambda: read_text(tmp_path / "bomb.gz")):
        with pytest.raises(voicefit.VoicefitError, match="the limit"):
            read()


def test_an_array_gets_no_memory_on_its_headers_word(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.model", "w") as archive, archive.open("header.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (1 << 33,)})
    with pytest.raises(voicefit.VoicefitError, match="not of its stated size"):
        voicefit.load_model(tmp_path / "a.model")


def test_any_value_in_a_header_gives_a_working_model_or_our_own_error(tmp_path, rng):
    arrays = dict(np.load(FORMAT_1 / "toy.model"))
    header, refused = arrays["header"].tobytes().decode(), 0
    places = list(re.finditer(r'(?<=: )(-?[\d.]+|null|true|false|"[^"]*")', header))
    for place in rng.choice(np.array(places), 150):
        value = rng.choice(["-1", "0", "0.5", "1e9", "1000000000", "null", '"x"', "[]", "NaN"])
        changed = header[: place.start()] + value + header[place.end() :]
        np.savez(tmp_path / "a.npz", **arrays | {"header": np.frombuffer(changed.encode(), np.uint8)})
        try:
            assert np.isfinite(
                voicefit.load_model(tmp_path / "a.npz").front_end(Audio("", rng.random(4000, "f4"), 1))
            ).all()
        except voicefit.VoicefitError:
            refused += 1
    assert 50 < refused < 150


@pytest.mark.parametrize(
    ("sample", "read"),
    [
        (b"a(2) 0.5 0.1 1 1 AH0 B # x\nb\tB IY\n", lambda path, model: read_lexicon(path, model.topology)),
        (b'audio,text,start,end,channel\n"a.wav",hi,1:2,90,1\nb.wav,,,,\n', lambda path, model: read_manifest(path)),
        (b"fmllr+map:tau=20+mllr-pca:dims=8,form=rows", lambda path, model: parse_chain(read_text(path), model)),
    ],
)
def test_any_text_is_a_value_or_our_own_error(tmp_path, rng, model, sample, read):
    assert 0 < refusals(rng, tmp_path / "a.csv", sample, lambda path: read(path, model), 400) < 400
