"""Learning, at training time, the tree and the reductions that the MLLR methods use."""

from dataclasses import replace

import numpy as np

from voicefit.acoustic.topology import SILENCE
from voicefit.adaptation.components import independent_components, learn_reduction, principal_components
from voicefit.adaptation.regression_tree import grow_regression_tree
from voicefit.model.model import GaussianSet, Model, prior_name

_ANALYSES = {"pca": principal_components, "ica": independent_components}


def with_mllr_priors(model: Model) -> Model:
    priors = dict(model.priors)
    sets: list[GaussianSet] = ["plain", "adaptive"] if model.adaptive else ["plain"]
    for which in sets:
        gmm = model.gaussians(which)
        tree = grow_regression_tree(gmm, model.context.phones_of_states()[gmm.owners] == SILENCE)
        priors[prior_name(which, "tree")] = tree
        centres = np.array([gmm.means[tree.leaves == leaf].mean(axis=0) for leaf in np.unique(tree.leaves)])
        for name, analyse in _ANALYSES.items():
            for over, points in (("means", gmm.means), ("classes", centres)):
                priors[prior_name(which, f"{name}-{over}")] = learn_reduction(points, model.front_end.blocks, analyse)
    return replace(model, priors=priors)
