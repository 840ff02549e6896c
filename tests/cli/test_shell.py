"""What a terminal, a log and a shell see."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from toys import TEST

from voicefit.base import progress
from voicefit.cli.main import app


@pytest.fixture
def impatient(monkeypatch):
    for name in ("_QUIET_SECONDS", "_BAR_SECONDS", "_LINE_SECONDS"):
        monkeypatch.setattr(progress, name, 0.0)


def test_a_log_gets_plain_lines_with_the_time_left(run, impatient, tmp_path):
    told = run("align", TEST, "-o", tmp_path)[2]
    shares = list(map(int, re.findall(r"^aligning: (\d+)%, about \d+ s left$", told, re.MULTILINE)))
    assert len(shares) > 3
    assert shares == sorted(set(shares))
    assert "\x1b" not in told


def test_a_terminal_gets_a_bar_and_the_results_stay_clean(run, impatient, monkeypatch):
    plain = run("transcribe", TEST)[1]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, heard, told = run("transcribe", TEST)
    assert heard == plain
    assert re.search(r"━.*transcribing: \d+%, about \d+ s left", told)
    assert told.rindex("\x1b[?25h") > told.rindex("\x1b[?25l"), "the cursor stays hidden"


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("typed", "offered"), [("tra", {"train", "transcribe"}), ("align --clu", {"--cluster"})])
def test_bash_completes_commands_and_options(typed, offered):
    pressed = f"""
        COMP_WORDS=(voicefit {typed}); COMP_CWORD={len(typed.split())}; COMP_LINE="voicefit {typed}"
        COMP_POINT=${{#COMP_LINE}}; $(complete -p voicefit | sed 's/.*-F \\([^ ]*\\).*/\\1/'); echo "${{COMPREPLY[@]}}"
    """
    script = app.generate_completion(shell="bash") + pressed
    assert set(subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split()) == offered


@pytest.mark.parametrize(("folder", "news"), [("kernels", "later runs will not wait"), ("file/x", "NUMBA_CACHE_DIR")])
def test_compiling_is_explained_and_needs_no_writable_folder(tmp_path, folder, news):
    (tmp_path / "file").touch()
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / folder), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    script = """if True:
        import logging, numpy
        from voicefit.search.hearing import _raise_to_best
        logging.basicConfig(level="INFO")
        _raise_to_best(numpy.ones((1, 1)), numpy.zeros(1, int), numpy.zeros((1, 1)))
    """
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.count(news) == 1


def test_the_command_fills_the_compilers_tables_only_to_compile(tmp_path):
    script = """if True:
        import sys
        from voicefit.base import process
        process.claim()
        import numba, numpy
        from voicefit.language.ngram_kernel import take_steps
        none = numpy.zeros(0, int)
        taken = take_steps(none, none, none, none, numpy.array([0]), numpy.array([7]))[1]
        print(*taken, "numba.np.linalg" in sys.modules, numba.njit(lambda x: numpy.sqrt(x).max())(numpy.array([9.0])))
    """
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (subprocess.check_output([sys.executable, "-c", script], env=settings, text=True) for _ in range(2))
    assert (cold, warm) == ("7 True 3.0\n", "7 False 3.0\n")


def test_the_command_gives_the_librarys_results(run):
    own_process = subprocess.check_output([sys.executable, "-m", "voicefit", "transcribe", TEST], text=True)
    assert own_process == run("transcribe", TEST)[1]
