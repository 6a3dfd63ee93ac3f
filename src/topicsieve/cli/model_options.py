"""The options that choose and set up a model."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from topicsieve.cli.options import RandomSeed, Threads, option, word_list
from topicsieve.errors import InputError, warn

if TYPE_CHECKING:
    from topicsieve import WordCorrelations


class ModelKind(StrEnum):
    themes = "themes"
    lda = "lda"
    gibbs = "gibbs"
    plsa = "plsa"


@dataclass(frozen=True)
class ModelOptions:
    """The model's settings."""

    topics: Annotated[str, option("N", 'The number of topics, or "auto".')] = "auto"
    min_topic_size: Annotated[
        int | None, option("N", "The fewest documents that a theme needs to matter.", min=2)
    ] = None
    seed_topics: Annotated[
        list[str] | None,
        option("NAME=WORDS", "A topic to look for: fraud=scam,stolen. Repeatable.", "--seed-topic"),
    ] = None
    encoder: Annotated[
        str,
        option(
            "NAME",
            'A sentence encoder\'s name or folder, or "none". For English, "auto" downloads one, '
            "once.",
        ),
    ] = "auto"
    encoder_budget: Annotated[
        int | None,
        option("N", "The most tokens that the encoder reads; more take longer.", min=1),
    ] = None
    embeddings: Annotated[
        Path | None, option("FILE", "Your own vectors, a row for each document: .npy or .parquet")
    ] = None
    correlations: Annotated[
        Path | None, option("FILE", "Word correlations, from the command of that name.")
    ] = None
    kind: Annotated[
        ModelKind,
        option(
            "KIND", "themes (of any size), lda (by EM), gibbs (LDA by sampling) or plsa.", "--model"
        ),
    ] = ModelKind.themes
    batch_size: Annotated[
        int | None, option("N", "For lda and plsa: update the topics every N documents.", min=1)
    ] = None
    seed: RandomSeed = 0
    threads: Threads = None

    def topic_model(self) -> Any:
        """Return the topic model, not yet fitted."""
        import topicsieve as ts

        if self.topics != "auto" and not (self.topics.isdecimal() and int(self.topics) > 0):
            raise InputError(f'--topics takes a number above 0, or "auto", not "{self.topics}".')
        n_topics: Any = self.topics if self.topics == "auto" else int(self.topics)
        settings = self._common()
        if self.batch_size is not None:
            if self.kind not in (ModelKind.lda, ModelKind.plsa):
                raise InputError("--batch-size needs --model lda or --model plsa.")
            settings["batch_size"] = self.batch_size
        if self.kind == ModelKind.themes:
            settings |= {"seeds": self._seeds(), "min_topic_size": self.min_topic_size}
            return ts.TopicModel(n_topics, **settings, **self._encoder_settings())
        if self.encoder not in ("auto", "none") or self.encoder_budget or self.embeddings:
            raise InputError("An encoder and --embeddings need --model themes, the default.")
        if self.seed_topics or self.min_topic_size:
            raise InputError("--seed-topic and --min-topic-size need --model themes, the default.")
        if n_topics == "auto":
            raise InputError(f"--model {self.kind} needs a number of --topics, such as 20.")
        if self.kind == ModelKind.plsa and self.correlations is None:
            return ts.ARTM(n_topics, **settings)
        if self.kind == ModelKind.plsa:
            raise InputError("--model plsa takes no --correlations; choose --model lda.")
        return ts.LDA(
            n_topics, inference="gibbs" if self.kind == ModelKind.gibbs else "em", **settings
        )

    def classifier(self) -> Any:
        """Return the classifier, not yet fitted."""
        from topicsieve import TopicClassifier

        used = ("correlations", "encoder", "encoder_budget", "seed", "threads")
        if self != ModelOptions(**{name: getattr(self, name) for name in used}):
            warn("A classifier's topics follow its labels, so the options on topics are ignored.")
        return TopicClassifier(**self._common(), **self._encoder_settings())

    def fit_options(self) -> dict[str, Any]:
        """Return what the topic model's ``fit`` takes beside the documents."""
        return {} if self.embeddings is None else {"embeddings": _read_vectors(self.embeddings)}

    def _encoder_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"encoder": None if self.encoder == "none" else self.encoder}
        if self.encoder_budget is not None:
            if self.encoder == "none":
                raise InputError("--encoder-budget has no use with --encoder none; leave one out.")
            settings["encoder_budget"] = self.encoder_budget
        return settings

    def _common(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"random_state": self.seed, "n_jobs": self.threads}
        if self.correlations is not None:
            settings["correlations"] = load_correlations(self.correlations)
        return settings

    def _seeds(self) -> dict[str, list[str]] | None:
        seeds: dict[str, list[str]] = {}
        for entry in self.seed_topics or ():
            name, _, words = entry.partition("=")
            if not (name.strip() and word_list([words])):
                raise InputError(f'Write --seed-topic as in fraud=scam,stolen, not "{entry}".')
            seeds.setdefault(name.strip(), []).extend(word_list([words]))
        return seeds or None


def load_correlations(path: Path) -> "WordCorrelations":
    """Open a file that must hold word correlations."""
    import topicsieve as ts

    loaded = ts.load(path)
    if not isinstance(loaded, ts.WordCorrelations):
        raise InputError(f'{path} holds no word correlations; make them with "correlations".')
    return loaded


def _read_vectors(path: Path) -> Any:
    """Read a NumPy array, or a Parquet file with one column of lists or with columns of floats."""
    import numpy as np
    import polars as pl

    from topicsieve.storage.archive import DAMAGE

    path.open("rb").close()  # A missing file is no damage, and has its own message.
    try:
        if path.suffix.lower() != ".parquet":  # Mapping checks the stated shape against its size.
            return np.array(np.lib.format.open_memmap(path, "r"))
        table = pl.read_parquet(path, glob=False)
        if lists := [column for column in table if column.dtype in (pl.List, pl.Array)]:
            [vectors] = lists
            return np.stack(list(vectors.to_numpy()))
        return table.select(pl.selectors.float()).to_numpy()
    except DAMAGE as error:
        raise InputError(
            f"{path} holds no table of vectors; save them with numpy.save, or as Parquet with one "
            "column of lists of equal length."
        ) from error
