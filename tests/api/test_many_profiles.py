import gc
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

import voicefit
from voicefit.acoustic.affine import Affine
from voicefit.model.changes import FeatureTransform


def test_a_thousand_profiles_on_threads_are_neither_mixed_up_nor_kept(model, speech):
    recognizer, audio, word = voicefit.Recognizer(model), (speech[0][:16000], 16000), speech[1].split()[0]
    shifts = 0.2 * np.random.default_rng(0).standard_normal((20, model.plain.dim, model.plain.dim + 1))
    changes = [FeatureTransform(Affine(np.eye(*shift.shape) + shift / 4)) for shift in shifts]
    blank, made = voicefit.Profile("", model.fingerprint), weakref.WeakSet()

    def aligned(number):
        made.add(profile := replace(blank, speaker=str(number), changes=(changes[number % len(changes)],)))
        return recognizer.align(audio, word, profile)

    alone = list(map(aligned, range(len(changes))))
    assert len(set(alone)) == len(changes), "the profiles must differ in their results"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(aligned, range(800))) == alone * 40
        tracemalloc.start()
        assert list(pool.map(aligned, range(800, 1000))) == alone * 10
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(made) <= 8
    assert held < 500_000
