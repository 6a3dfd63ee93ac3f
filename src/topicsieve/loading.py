"""Opening a saved model."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

from topicsieve.arguments import Unsaved
from topicsieve.corpus import TextPipeline
from topicsieve.correlations.word_correlations import WordCorrelations

# A file can name a class once its module has been imported.
from topicsieve.curation import curated_model, teaching  # noqa: F401
from topicsieve.encoders import SupportsEncode
from topicsieve.errors import InputError
from topicsieve.models import artm, classifier, disclda, lda, topic_model, topic_svm  # noqa: F401
from topicsieve.models.base import TopicEstimator
from topicsieve.storage import archive


def load(
    path: str | PathLike[str],
    *,
    tokenizer: Callable[[str], Iterable[str]] | None = None,
    encoder: str | PathLike[str] | SupportsEncode | None = None,
) -> Any:
    """Open the model or the correlations that were saved at ``path``. No code from the file is run.

    Parameters
    ----------
    path : str or Path
    tokenizer : callable, optional
        Your own tokenizer, if the model was fitted with one. A file holds only its name.
    encoder : "auto", str, path or object, optional
        The encoder of a `TopicClassifier` that predicts with one. It is downloaded if need be.
        Without this, only ONNX weights that are already on this machine are opened.

    Returns
    -------
    The model, `TextPipeline` or `WordCorrelations` that the file holds.
    """
    loaded = archive.read(path, {} if tokenizer is None else {"tokenizer": tokenizer})
    if not isinstance(
        loaded, TopicEstimator | topic_svm.TopicSVM | TextPipeline | WordCorrelations
    ):
        raise InputError(f"{path} is a checkpoint or part of a stored corpus; name a saved model.")
    model = loaded.model_ if isinstance(loaded, topic_svm.TopicSVM) else loaded
    missing = getattr(getattr(model, "pipeline_", None), "tokenizer", None)
    if isinstance(missing, Unsaved):
        raise InputError(
            f"{path} was fitted with your tokenizer {missing.description}, which a file does not "
            f"hold; open it with topicsieve.load(path, tokenizer={missing.description})."
        )
    if encoder is not None:
        if not isinstance(loaded, classifier.TopicClassifier):
            raise InputError(f"{path} holds no TopicClassifier, so it needs no encoder.")
        loaded.open_encoder(encoder)
    return loaded
