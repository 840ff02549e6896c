"""`import` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import voicefit
from voicefit.base.errors import VoicefitError
from voicefit.base.files import require_output_files
from voicefit.cli.console import log, report
from voicefit.cli.options import OUTPUT, Jobs, LanguageModel


def import_(
    tool: Literal["kaldi", "mfa", "sphinx"],
    path: Path,
    /,
    *,
    output: Annotated[Path, OUTPUT],
    lexicon: Annotated[Path | None, Parameter(name=["--lexicon", "--dictionary"])] = None,
    lm: LanguageModel = None,
    lm_weight: float | None = None,
    corpus: Path | None = None,
    phones: Path | None = None,
    mfcc_config: Path | None = None,
    jobs: Jobs = None,
) -> None:
    """Make a model from one of Kaldi, the Montreal Forced Aligner or Sphinx.

    Parameters
    ----------
    tool
        Whose model it is.
    path
        Its folder or, for MFA, its zip.
    output
        The model file to write.
    lexicon
        Its pronunciations, if they are not in their usual place.
    lm_weight
        The language model's weight, to keep as the default.
    corpus
        Transcribed speech of many speakers, from which the methods learn how speakers differ.
    phones
        Kaldi's phones.txt, if it is not in its usual place.
    mfcc_config
        Kaldi's mfcc.conf, likewise.
    """
    require_output_files(
        [output], [path, *(f for f in path.rglob("*") if f.suffix != ".model"), lexicon, lm, phones, mfcc_config]
    )
    model = voicefit.import_model(
        tool,
        path,
        lexicon=lexicon,
        lm=lm,
        lm_weight=lm_weight,
        phones=phones,
        mfcc_config=mfcc_config,
        corpus=corpus,
        jobs=jobs,
        on_error=report,
    )
    model.save(output)
    log.info("wrote %s: %s, %d words", output, model.plain.summary, len(model.lexicon))


def export(
    tool: Literal["kaldi", "sphinx"], profile: Path, /, *, output: Annotated[Path, OUTPUT], model: Path | None = None
) -> None:
    """Take a profile back to the tool that its model came from.

    Parameters
    ----------
    tool
        The tool to write for.
    profile
        A profile, or a folder of them.
    output
        For Kaldi, transforms (`.ark`, `.mat`), a model (`.mdl`), or a folder with both. For Sphinx, a file for `-mllr`
        (`.mllr`), or a model folder.
    model
        The imported model that the profile was made with.
    """
    paths = sorted(profile.glob("[!.]*.profile")) if profile.is_dir() else [profile]
    if not paths:
        raise VoicefitError(f"{profile} holds no profiles.")
    require_output_files([] if output.is_dir() else [output], [*paths, model])
    voicefit.export_profile(tool, voicefit.load_model(model), map(voicefit.load_profile, paths), output)
    log.info("wrote %s", output)
