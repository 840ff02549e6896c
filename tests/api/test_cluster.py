"""A real scheduler and two worker processes, on loopback. Each worker has a cache of its own, as a machine would."""

import logging
import os
import shutil
from contextlib import contextmanager

import distributed
import pytest
from toys import ENROL, TEST

import voicefit
from voicefit.base.archive import digest
from voicefit.base.cache import cache_folder
from voicefit.training import examples


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    caches = tmp_path_factory.mktemp("workers")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        client.run(lambda: os.environ.update(VOICEFIT_CACHE=str(caches / str(os.getpid()))))
        yield client


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(examples, "_BATCH_FRAMES", 5000)
    monkeypatch.setattr(examples, "_GROUP", 4)


@contextmanager
def on_hearing(text, act):
    class Listener(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith(text):
                act()

    logger, listener = logging.getLogger("voicefit"), Listener()
    level = logger.level
    logger.addHandler(listener)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(listener)
        logger.setLevel(level)


def test_a_cluster_trains_the_local_model(client, corpus, lexicon, small_batches, tmp_path, monkeypatch):
    local = voicefit.train(corpus, lexicon, recipe="sgmm")
    monkeypatch.setenv("VOICEFIT_CACHE", str(tmp_path))
    assert digest(voicefit.train(corpus, lexicon, recipe="sgmm", cluster=client.scheduler.address)) == digest(local)
    assert not list(tmp_path.rglob("*.npy")), "features came to the caller"
    assert all(client.run(lambda: any(cache_folder().glob("features/*"))).values())


def test_commands_on_a_cluster_write_what_local_ones_do(client, run, tmp_path, monkeypatch):
    for speaker, folder in {"one": ENROL, "two": TEST}.items():
        shutil.copytree(folder, tmp_path / "speech" / speaker, ignore=lambda _, names: sorted(names)[8:])
    (tmp_path / "speech/two/broken.wav").write_text("not audio")
    (tmp_path / "speech/two/broken.txt").write_text("hello")
    monkeypatch.chdir(tmp_path)  # the workers do not follow

    def outcome(place, *options):
        statuses = [
            run("adapt", "speech", "-o", f"{place}/profiles", "--no-check", *options),
            run("transcribe", "speech/two", "-o", f"{place}/heard.json", *options),
            run("align", "speech", "-o", f"{place}/grids", "--profile", f"{place}/profiles", *options),
        ]
        assert all(status == 1 and "broken.wav" in told for status, _, told in statuses)
        files = [path for path in sorted((tmp_path / place).rglob("*")) if path.is_file()]
        return [digest(voicefit.load_profile(p)) if p.suffix == ".profile" else p.read_bytes() for p in files]

    local = outcome("local")
    assert len(local) == 11
    assert outcome("remote", "--cluster", client.scheduler.address) == local


def test_killing_a_worker_costs_only_time(client, corpus, lexicon, small_batches):
    before = client.run(os.getpid)
    with on_hearing("triphones:", lambda: os.kill(min(before.values()), 9)):
        remote = voicefit.train(corpus, lexicon, cluster=client.scheduler.address)
    assert min(before.values()) not in client.run(os.getpid).values()
    assert digest(remote) == digest(voicefit.train(corpus, lexicon))


def test_an_empty_address_starts_no_cluster(run):
    status, _, told = run("transcribe", TEST, "--cluster", " ")
    assert status == 2
    assert "address is empty" in told
