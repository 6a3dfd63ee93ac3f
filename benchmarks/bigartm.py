"""Driving BigARTM from the same matrices that we get."""

import contextlib
import tempfile
import uuid
import warnings
from pathlib import Path

import numpy as np

from benchmarks.harness import THREADS

with warnings.catch_warnings(action="ignore"):
    import artm
    from artm.wrapper import messages

# Otherwise it writes its logs into the working folder.
_LOGGING = messages.ConfigureLoggingArgs(log_dir=tempfile.mkdtemp(), minloglevel=3)
artm.wrapper.LibArtm(logging_config=_LOGGING)


def model_for(counts, modalities, n_topics, regularizers=(), weights=None, start=None):
    """Return a BigARTM model and its batches. ``modalities`` names each column's modality."""
    model = artm.ARTM(
        num_topics=n_topics,
        num_processors=THREADS,
        num_document_passes=10,
        class_ids=weights,
        regularizers=list(regularizers),
        theta_columns_naming="id",
    )
    batches = [
        _batch(counts[first : first + 1000], modalities, first)
        for first in range(0, counts.shape[0], 1000)
    ]
    vectorizer = artm.BatchVectorizer(batches=batches, process_in_memory_model=model)
    dictionary = artm.Dictionary()
    entries = messages.DictionaryData(name=dictionary.name)
    entries.token.extend(map(str, range(counts.shape[1])))
    entries.class_id.extend(modalities)
    for field in (entries.token_value, entries.token_tf, entries.token_df):
        field.extend([1.0] * counts.shape[1])
    dictionary.create(entries)
    model.initialize(dictionary)
    if start is not None:
        # BigARTM now reads and writes this array, so it must live as long as the model.
        info, model.attached = model.master.attach_model(model.model_pwt)
        model.attached[:] = start.T[[int(token) for token in info.token]]
    return model, vectorizer


def coherence_regularizer(counts, pairs):
    """Return BigARTM's regularizer that spreads each word's counts over its partners."""
    dictionary, words = artm.Dictionary(), range(counts.shape[1])
    lines = (
        " ".join([str(word), *map("{}:{:.3f}".format, row.indices, row.data)]) + "\n"
        for word, row in enumerate(pairs)
        if row.nnz
    )
    # It takes pairs of words only from files.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        batch = _batch(counts, ["@default_class"] * len(words), 0)
        Path("all.batch").write_bytes(batch.SerializeToString())
        Path("words").write_text("".join(f"{word}\n" for word in words))
        Path("pairs").write_text("".join(lines))
        dictionary.gather(".", cooc_file_path="pairs", vocab_file_path="words")
    regularizer = artm.ImproveCoherencePhiRegularizer(tau=0.01, dictionary=dictionary)
    regularizer.kept = dictionary  # It is looked up by name, and vanishes with this object.
    return regularizer


def topic_word(model):
    """Return BigARTM's Phi as topics x columns."""
    phi, tokens, _ = model.get_phi_dense()
    columns = [int(token[1] if isinstance(token, tuple) else token) for token in tokens]
    return phi[np.argsort(columns)].T


def _batch(counts, modalities, first):
    columns, local = np.unique(counts.indices, return_inverse=True)
    batch = messages.Batch(id=str(uuid.uuid4()))
    batch.token.extend(map(str, columns))
    batch.class_id.extend(modalities[column] for column in columns)
    for row in range(counts.shape[0]):
        entries = slice(*counts.indptr[row : row + 2])
        item = batch.item.add(id=first + row)
        item.token_id.extend(local[entries].tolist())
        item.token_weight.extend(counts.data[entries].astype(float).tolist())
    return batch
