"""Opening a model, with a user's own words."""

import os
from dataclasses import replace
from typing import Any

from voicefit.base.errors import UsageError
from voicefit.base.files import PathLike
from voicefit.features.neural.weights import place_of
from voicefit.formats.language_models import read_language_model
from voicefit.language.grammar import GrammarLike
from voicefit.language.lexicon import read_lexicon
from voicefit.model.bundled import model_path
from voicefit.model.loading import read_model
from voicefit.model.model import Model
from voicefit.model.vocabulary import with_grammar, with_language_model


def load_model(
    path: PathLike | None = None,
    *,
    lexicon: PathLike | None = None,
    extra_lexicon: PathLike | None = None,
    lm: PathLike | None = None,
    grammar: GrammarLike | None = None,
    encoder: PathLike | None = None,
) -> Model:
    """Open a model, or a bundled one by name: "en-us", the default, or "en-neural".

    `lexicon` replaces its pronunciations, `extra_lexicon` adds to them, and `lm` (an n-gram or text) or `grammar`
    replaces its language model. Its profiles stay valid under all of them. `encoder` is where the weights of a neural
    front end now are.
    """
    if lm is not None and grammar is not None:
        raise UsageError("a grammar takes the place of a language model.\nGive one or the other.")
    model = read_model(model_path(path))
    if encoder is not None:
        if not (own := model.front_end.encoder):
            raise UsageError("this model has no encoder.")
        model = replace(
            model, front_end=replace(model.front_end, encoder=replace(own, name=place_of(os.fspath(encoder))))
        )
    if lexicon is not None:
        settings: dict[str, Any] = {"language": model.lexicon.language, "alphabet": model.lexicon.alphabet}
        model = replace(model, lexicon=replace(read_lexicon(lexicon, model.topology), **settings))
    if extra_lexicon is not None:
        extra = read_lexicon(extra_lexicon, model.topology)
        model = replace(model, lexicon=model.lexicon + extra, added_words=(*model.added_words, *extra.words()))
    if lm is not None:
        model = with_language_model(model, *read_language_model(lm, model.lexicon.language))
    return model if grammar is None else with_grammar(model, grammar)
