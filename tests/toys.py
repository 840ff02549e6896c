"""Small random models, and naive references to hold the fast code to."""

import math
from itertools import product

import numpy as np
from praatio import textgrid

from voicefit.acoustic.context import LEFT, POSITION, RIGHT, ContextTree
from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.sgmm import Background, Sgmm, Subspace
from voicefit.acoustic.topology import SILENCE, Topology, standard_topology
from voicefit.base.errors import VoicefitError
from voicefit.base.files import read_text
from voicefit.features.front_end import FrontEnd
from voicefit.features.mfcc import Mfcc
from voicefit.language.arpa import parse_arpa
from voicefit.language.lexicon import Lexicon
from voicefit.model.bundled import DATA
from voicefit.model.model import Model
from voicefit.search.state_graph import TRANSITION_WEIGHT

ENROL, TEST = DATA / "demo" / "enrol", DATA / "demo" / "test"

# One-phone words, a prefix, homophones, and alternative pronunciations.
WORDS = {"a": ["A", "B1"], "ab": ["A B"], "abc": ["A B C"], "ca": ["C A", "C C"], "see": ["C"], "sea": ["C"]}


def random_gmm(rng, states, dim, most=4, spread=2.0):
    sizes = rng.integers(1, most + 1, states)
    weights = np.concatenate([rng.dirichlet(np.full(size, 5.0)) for size in sizes])
    means = spread * rng.standard_normal((len(weights), dim))
    arrays = (weights, means, rng.uniform(0.3, 1.5, means.shape))
    return Gmm(np.concatenate([[0], np.cumsum(sizes)]), *(array.astype(np.float32) for array in arrays))


def draw(rng, gmm, frames):
    """Features from `gmm`, with the state of each."""
    gaussians = rng.choice(len(gmm.weights), frames, p=gmm.weights.astype(float) / gmm.weights.astype(float).sum())
    noise = rng.standard_normal((frames, gmm.dim)) * np.sqrt(gmm.variances[gaussians])
    return (gmm.means[gaussians] + noise).astype(np.float32), gmm.owners[gaussians]


def naive_densities(gmm, features):
    """(frames, gaussians) weighted log-densities."""
    x, means, variances = (array.astype(float) for array in (features[:, None], gmm.means, gmm.variances))
    return np.log(gmm.weights) - 0.5 * (np.log(2 * np.pi * variances) + (x - means) ** 2 / variances).sum(axis=2)


def random_tree(rng, topology):
    columns, answers, children, leaves = [], [], [], iter(range(10**6))

    def subtree(depth):
        if depth == 0 or rng.random() < 0.15:
            return ~next(leaves)
        number = len(columns)
        columns.append(rng.choice([LEFT, RIGHT, POSITION]))
        answers.append(rng.random(len(topology.phones)) < 0.5)
        children.append(None)
        children[number] = [subtree(depth - 1), subtree(depth - 1)]
        return number

    roots = [[subtree(3 * (phone > 1)) for _ in range(topology.width)] for phone in range(len(topology.phones))]
    return ContextTree(np.array(roots), np.array(columns), np.array(answers), np.array(children))


def toy_model(rng, language_model=None, skips=False):
    topology = standard_topology("ABC")
    transitions = topology.transitions.copy()
    if skips:
        transitions[2:, 0, 2] = transitions[2:, 1, -1] = 0.2
    transitions *= rng.uniform(0.5, 1.5, transitions.shape)
    topology = Topology(topology.phones, transitions)
    tree = random_tree(rng, topology)
    gmm = random_gmm(rng, tree.states, 13)
    return Model(FrontEnd(Mfcc(), ()), topology, tree, gmm, None, Lexicon.of(WORDS), language_model)


class TableLikelihoods:
    def __init__(self, table):
        self.table, (self.frames, self.states) = table.astype(np.float32), table.shape
        self.asked = 0

    def block(self, start, stop, states=None):
        block = np.ascontiguousarray(self.table[start:stop] if states is None else self.table[start:stop, states])
        self.asked += block.size
        return block


def phone_strings(model, words, most):
    """Every way to say `words` in at most `most` phones, as lists of (phone, position)."""
    for readings in product(*(model.lexicon.pronounce(word) for word in words)):
        for pauses in product([0, 1], repeat=len(words) + 1):
            said = [(SILENCE, 3)] * pauses[0]
            for labels, pause in zip(readings, pauses[1:], strict=True):
                for k, label in enumerate(labels):
                    said.append((model.topology.phones_of([label])[0], (k == 0) + 2 * (k == len(labels) - 1)))
                said += [(SILENCE, 3)] * pause
            if 0 < len(said) <= most:
                yield said


def naive_viterbi(model, said, table):
    """The best score of one phone string, through its dense transition matrix."""
    phones = [SILENCE, *(phone for phone, _ in said), SILENCE]
    lengths = model.topology.lengths[phones[1:-1]]
    contexts = [[*phones[i : i + 3], said[i][1], k] for i in range(len(said)) for k in range(lengths[i])]
    moves, first = np.zeros((len(contexts), len(contexts) + 1)), 0
    for phone, length in zip(phones[1:-1], lengths, strict=True):
        own = model.topology.transitions[phone][:length, [*range(length), -1]]
        moves[first : first + length, first : first + length + 1] = own
        first += length
    with np.errstate(divide="ignore"):
        moves = TRANSITION_WEIGHT * np.log(moves)
    arriving = np.array([0, *[-np.inf] * len(contexts)])
    for row in table[:, model.context.states_of(np.array(contexts))]:
        arriving = ((arriving[:-1] + row)[:, None] + moves).max(axis=0)
    return arriving[-1]


def random_grams(rng, words, order, keep=0.5, closed=True):
    """{n-gram: (log10 probability, log10 back-off)}, unnormalised so that backing off often beats an n-gram."""
    grams = {}
    for n in range(1, order + 1):
        for gram in product(["<s>", *words, "</s>"], repeat=n):
            possible = "<s>" not in gram[1:] and "</s>" not in gram[:-1]
            if n == 1 or (possible and (gram[:-1] in grams or not closed) and rng.random() < keep):
                backoff = round(rng.uniform(-0.8, 0.2), 3) if n < order and rng.random() < 0.8 else 0
                grams[gram] = (round(rng.uniform(-1.5, -0.1), 3), backoff)
    return grams


def read_arpa(path):
    return parse_arpa(read_text(path), path)


def write_arpa(path, grams):
    orders = [[gram for gram in grams if len(gram) == n] for n in range(1, max(map(len, grams)) + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(listed)}" for n, listed in enumerate(orders, 1))]
    for n, listed in enumerate(orders, 1):
        lines += ["", f"\\{n}-grams:"]
        lines += [f"{grams[gram][0]}\t{' '.join(gram)}\t{grams[gram][1] or ''}" for gram in listed]
    path.write_text("\n".join([*lines, "", "\\end\\", ""]))
    return path


def naive_log_prob(grams, history, word):
    if (*history, word) in grams:
        return grams[*history, word][0] * math.log(10)
    return grams.get(history, (0, 0))[1] * math.log(10) + naive_log_prob(grams, history[1:], word)


def naive_sentence(grams, words):
    padded = ("<s>", *words, "</s>")
    return sum(naive_log_prob(grams, padded[:i], padded[i]) for i in range(1, len(padded)))


def random_sgmm(rng, states, dim=4, gaussians=5, size=3, speaker_size=2, most=3, selected=None):
    sizes = rng.integers(1, most + 1, states)
    weights = np.concatenate([rng.dirichlet(np.full(count, 5.0)) for count in sizes]).astype(np.float32)
    vectors = rng.standard_normal((len(weights), size)).astype(np.float32)
    vectors[:, 0] = 1
    roots = np.eye(dim) + 0.2 * rng.standard_normal((gaussians, dim, dim))
    projections = rng.standard_normal((gaussians, dim, size)) * [4, *[0.7] * (size - 1)]
    speakers = rng.standard_normal((gaussians, dim, speaker_size))
    arrays = (projections, 0.5 * rng.standard_normal((gaussians, size)), roots @ roots.mT, speakers)
    subspace = Subspace(*(array.astype(np.float32) for array in arrays))
    wide = subspace.covariances + np.eye(dim, dtype=np.float32)
    background = Background(
        np.full(gaussians, 1 / gaussians), subspace.projections[..., 0], wide, selected or gaussians
    )
    return Sgmm(np.concatenate([[0], np.cumsum(sizes)]), weights, vectors, subspace, background)


def sgmm_mixture(sgmm):
    """The (substates, Gaussians) weights c w, and the means, by the paper's eq. 2 and 3."""
    subspace, vectors = sgmm.subspace, sgmm.vectors.astype(float)
    odds = np.exp(vectors @ subspace.weight_projections.T)
    means = np.einsum("ids,ns->nid", subspace.projections, vectors)
    if sgmm.speaker is not None:
        means += subspace.speaker_projections @ sgmm.speaker
    return sgmm.weights[:, None] * odds / odds.sum(axis=1, keepdims=True), means


def draw_sgmm(rng, sgmm, frames):
    weights, means = sgmm_mixture(sgmm)
    substates, gaussians = np.divmod(
        rng.choice(weights.size, frames, p=weights.ravel() / weights.sum()), sgmm.gaussians
    )
    noise = np.linalg.cholesky(sgmm.subspace.covariances)[gaussians] @ rng.standard_normal((frames, sgmm.dim, 1))
    return (means[substates, gaussians] + noise[..., 0]).astype(np.float32), sgmm.owners[substates]


def naive_sgmm_densities(sgmm, features):
    """(frames, substates, Gaussians): the terms of the paper's eq. 1."""
    (weights, means), covariances = sgmm_mixture(sgmm), sgmm.subspace.covariances.astype(float)
    gaps = features[:, None, None] - means
    distances = np.einsum("tnid,ide,tnie->tni", gaps, np.linalg.inv(covariances), gaps)
    return weights * np.exp(-distances / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariances))


def joined(utterances, rng, noise=0.0):
    """The samples end to end with pauses between, and when each starts. Every third pause holds `noise`."""
    parts, starts = [], []
    for i, utterance in enumerate(utterances):
        starts.append(sum(map(len, parts)) / 16000)
        parts += [utterance.load(16000).samples, 2e-4 * rng.standard_normal(rng.integers(5000, 12000))]
        parts += [noise * rng.standard_normal(32000), 2e-4 * rng.standard_normal(5000)] * bool(noise and i % 3 == 0)
    return np.concatenate(parts).astype(np.float32), starts


def save_textgrid(path, tiers, end, form="long_textgrid"):
    """By another library. An entry is (start, end, label), or (time, label) for a point."""
    grid = textgrid.Textgrid(0, end)
    for name, entries in tiers.items():
        kind = textgrid.PointTier if entries and len(entries[0]) == 2 else textgrid.IntervalTier
        grid.addTier(kind(name, entries, 0, end))
    path.parent.mkdir(parents=True, exist_ok=True)
    grid.save(str(path), form, includeBlankSpaces=True)


def open_textgrid(path):
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def refusals(rng, path, sample, read, tries):
    """How many damaged copies of `sample` give our own error. Any other error goes on up."""
    count = 0
    for _ in range(tries):
        at, size, source = (
            rng.integers(min(len(sample), rng.choice([200, 3000, 10**9]))),
            rng.integers(1, 5),
            rng.integers(len(sample)),
        )
        patch = [rng.bytes(size), b"\xff\xff\xff\x7f", sample[source : source + size], b""][rng.integers(4)]
        path.write_bytes(sample[:at] + patch + sample[at + size :] * (rng.random() < 0.9))
        try:
            read(path)
        except VoicefitError:
            count += 1
    path.write_bytes(sample)
    return count


def auxiliary(stats, matrix):
    """What a feature transform maximises."""
    fit = np.vdot(matrix, stats.linear) - 0.5 * np.vdot(matrix, stats.bend(matrix))
    return float(stats.count * np.linalg.slogdet(matrix[:, : len(matrix)])[1] + fit)
