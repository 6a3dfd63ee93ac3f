"""Reading format 1, which named each object by its Python class and its attributes.

It works on plain `Record`s and imports no model, so classes and attributes can be renamed without
touching it. A record is brought up to date in three steps: its keys are renamed, what format 1
lacked is filled in, and a kind whose values have changed shape is converted by a function.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from topicsieve.arrays import Array
from topicsieve.storage.schema import Record
from topicsieve.storage.values import Decoder, digest, encode

# Starts the fingerprint of a checkpoint whose fit began in format 1, and so counts words its way.
FORMAT1_MARK = "format 1:"

# The kind for each class name of format 1.
_KINDS = {
    "ARTM": "artm",
    "Baseline": "novelty_baseline",
    "Blend": "blend",
    "CapacityAlpha": "capacity_alpha",
    "Categorise": "categorise_edit",
    "Committee": "ensemble",
    "CuratedModel": "curated_model",
    "Decorrelate": "decorrelate",
    "DiscLDA": "disclda",
    "DocumentPrior": "document_prior",
    "Drop": "drop_edit",
    "Gather": "code_edit",
    "HeldOut": "held_out_predictions",
    "InnerTopics": "inner_topics",
    "LDA": "lda",
    "LabelRegularization": "label_regularization",
    "Ladder": "topic_tree",
    "LearnedAlpha": "learned_alpha",
    "Linear": "linear_model",
    "Meaning": "vector_features",
    "Merge": "merge_edit",
    "Passages": "boilerplate",
    "Progress": "fit_progress",
    "QuadraticPrior": "quadratic_prior",
    "Reader": "feature_extractor",
    "Regularizer": "regularizer",
    "Rename": "rename_edit",
    "RescaleTopics": "rescale_topics",
    "SavedPass": "checkpoint",
    "Seen": "online_totals",
    "SelectTopics": "select_topics",
    "SmoothPhi": "smooth_phi",
    "SmoothTheta": "smooth_theta",
    "SparsePhi": "sparse_phi",
    "SparseTheta": "sparse_theta",
    "Split": "split_edit",
    "StoreContents": "stored_corpus",
    "Terms": "term_features",
    "TextPipeline": "text_pipeline",
    "TopicClassifier": "topic_classifier",
    "TopicModel": "topic_model",
    "TopicPrior": "topic_prior",
    "TopicPriorSampled": "topic_prior_sampled",
    "TopicSVM": "topic_svm",
    "TopicSizes": "topic_sizes",
    "WordCorrelations": "word_correlations",
}
_CLASS_NAMES = {kind: name for name, kind in _KINDS.items()}
_TOPIC_MODELS = ("artm", "lda", "topic_model", "disclda", "topic_classifier")

# For each kind, the new key of an old argument or attribute. Other attributes lose their last "_".
_NEW_KEYS: dict[str, dict[str, str]] = {
    "disclda": {"class_offsets_": "class_log_weights"},
    "ensemble": {"on_terms": "term_models", "on_places": "vector_models"},
    "feature_extractor": {"positions": "external_columns"},
    "inner_topics": {"passages": "boilerplate"},
    "term_features": {"pairs": "bigrams"},
    "topic_classifier": {
        "class_offsets_": "class_log_weights",
        "committee_": "ensemble",
        "reader_": "extractor",
    },
    "topic_model": {"ladder_": "tree"},
    "vector_features": {"first": "first_column"},
}

# For each kind, the values that format 1 implied where it has none. State is added only to a model
# that is fitted.
_ADDED_ARGUMENTS: dict[str, dict[str, Any]] = {
    "held_out_predictions": {"groups": None},
    "ensemble": {"presence_models": [], "encoder_models": []},
    "topic_classifier": {"encoder": None, "encoder_budget": 500_000},
    # They act from the next fit or save.
    "text_pipeline": {
        "segment": "auto",
        "mask_private": True,
        "hash_words": True,
        "drop_empty_answers": "auto",
    },
    "novelty_baseline": {"n_added": 0, "subtopic_centroids": None, "subtopic_usual": None},
    "inner_topics": {"word_vectors": None, "centroids": None, "n_iter": 20, "gate": None},
    "topic_model": {"encoder": None, "encoder_budget": 180_000},
    "topic_tree": {"isolation": None},
}
_MODEL_STATE: dict[str, Any] = {"baseline": None, "passage_length": None, "recorded_warnings": []}
_ADDED_STATE: dict[str, dict[str, Any]] = {
    "text_pipeline": {
        "rules": None,
        "rare_columns": np.empty(0, np.int64),
        "n_documents": 0,
        "homographs": frozenset(),
    },
    "curated_model": {"subtopic_documents": None},
    **dict.fromkeys(_TOPIC_MODELS, _MODEL_STATE),
    "topic_classifier": _MODEL_STATE
    | dict.fromkeys(("label_rule", "encoder_name", "encoder_features")),
    # Format 1 does not say whether the words were at chance, so no warning is given.
    "topic_model": _MODEL_STATE
    | {"above_chance": True, "encoder_name": None, "name_phrases": None},
}


def _name_vector_blocks(extractor: Record) -> None:
    """Format 1 had one list: the text's own word vectors, if any, and then the correlations'."""
    arguments = extractor.arguments
    blocks = list(arguments.pop("meanings"))
    arguments["external_vectors"] = None if arguments["correlations"] is None else blocks.pop()
    (arguments["own_vectors"],) = blocks or [None]


def _merge_blend_into_ensemble(classifier: Record) -> None:
    """Add the blend's biases, which format 1 kept apart, to those of the first linear model.

    The same record could give the topics' likelihood a weight of its own. No release wrote one
    above 0; in an older file that part is dropped, and the others are scaled up to fill its share.
    """
    if classifier.state:
        blend = classifier.state.pop("topic_part").arguments
        ensemble = classifier.state["ensemble"].arguments
        models = [one.arguments for one in ensemble["term_models"] + ensemble["vector_models"]]
        if blend["weights"].any():
            shares = classifier.state["part_weights"]
            rest = 1 - shares.pop("topics")
            shares.update({name: share / rest for name, share in shares.items()})
            for model in models:
                model.update(weights=model["weights"] / rest, bias=model["bias"] / rest)
        models[0]["bias"] = models[0]["bias"] + blend["bias"].astype("float32")


def _spread_tallies(tree: Record) -> None:
    """Format 1 counted a branch's documents at its lowest leaf; share them out among its leaves.

    Each topic keeps its exact size. Those of its subtopics are estimates, in the proportions that
    they have when every leaf is a topic.
    """
    tallies, branch = tree.arguments["tallies"].copy(), np.arange(len(tree.arguments["seeds"]))
    finest = tallies[-1, 0] + 1e-6
    for counts, (a, b) in zip(tallies[-2::-1], tree.arguments["merges"], strict=True):
        branch[branch == b] = a
        for lowest in np.flatnonzero(np.bincount(branch) > 1):
            leaves = np.flatnonzero(branch == lowest)
            bounds = np.rint(counts[0, lowest] * np.cumsum(finest[leaves]) / finest[leaves].sum())
            counts[0, leaves] = np.diff(bounds, prepend=0)
    tree.arguments["tallies"] = tallies


# Each language's words of negation in format 1, which did not store them.
_NEGATIONS = {
    "af": "nie geen nooit", "ar": "لا لم لن ليس", "bg": "не няма без", "bn": "না নয় নেই",
    "ca": "no mai sense", "cs": "ne není nikdy bez", "da": "ikke ingen aldrig uden",
    "de": "nicht kein keine keinen keinem nie ohne", "el": "δεν μην όχι χωρίς",
    "en": "not no never without", "es": "no nunca sin", "et": "ei pole mitte", "eu": "ez",
    "fa": "نه نیست بدون", "fi": "ei en eivät ilman", "fr": "pas jamais aucun aucune sans",
    "ga": "ní níl gan", "gl": "non nunca sen", "gu": "નથી નહીં", "he": "לא אין בלי",
    "hi": "नहीं बिना", "hr": "ne nije nikad bez", "hu": "nem nincs soha", "hy": "ոչ չի",
    "id": "tidak bukan belum tanpa", "it": "non mai senza", "ja": "ない", "ko": "안 못",
    "lt": "ne nėra be", "lv": "ne nav bez", "mr": "नाही", "ms": "tidak bukan belum tanpa",
    "nb": "ikke ingen aldri uten", "nl": "niet geen nooit zonder", "pl": "nie nigdy bez",
    "pt": "não nunca sem", "ro": "nu niciodată fără", "ru": "не нет никогда без",
    "sk": "nie nikdy bez", "sl": "ne ni nikoli brez", "sv": "inte ingen aldrig utan",
    "sw": "si hakuna bila", "tl": "hindi wala", "tr": "değil yok", "uk": "не немає ніколи без",
    "ur": "نہیں", "vi": "không chưa", "zh": "不 没 没有 无法 不能 不是 不会",
}  # fmt: skip


def format1_negations(languages: Iterable[str]) -> frozenset[str]:
    """Return the words of negation that these languages had."""
    words = " ".join(_NEGATIONS.get(code, "") for code in languages)
    return frozenset(normalize("NFKC", words).split())


def _add_word_rules(pipeline: Record) -> None:
    """Spell out how format 1 read words: with none of the rules that came after it."""
    if not pipeline.state:
        return
    languages = pipeline.state["languages"]
    off = ("mask_private", "join_codes", "segment", "turkish_case", "german_nouns",
           "strip_particles", "merge_variants")  # fmt: skip
    rules: dict[str, Any] = dict.fromkeys(off, False)
    rules |= {
        "dotted_words": frozenset(),
        "korean_nouns": frozenset(),
        "empty_answers": frozenset(),
        "spellings": {},
        "lemma_dictionaries": list(languages) if pipeline.arguments["lemmas"] else None,
        "negations": format1_negations(languages),
    }
    pipeline.state["rules"] = Record("word_rules", rules)


def _as_code(edit: Record) -> None:
    """Format 1 kept what it learned from a topic's examples, and listed them only in its note."""
    old = edit.arguments
    learned = {key: old.pop(key) for key in ("idf", "weights", "threshold")}
    old["selector"] = Record("selector", learned | {"direction": None, "bonus": 0.0})
    lists: dict[str, Any] = {"words": [], "examples": [], "counter_examples": []}
    old["code"] = Record(
        "code", lists | {"name": old.pop("name"), "description": None, "rule": None}
    )


def _mark_fingerprint(checkpoint: Record) -> None:
    checkpoint.arguments["fingerprint"] = FORMAT1_MARK + checkpoint.arguments["fingerprint"]


# For each kind whose values have changed shape, a function that converts its record in place. The
# records inside it are up to date by then.
_CONVERSIONS: dict[str, Callable[[Record], None]] = {
    "checkpoint": _mark_fingerprint,
    "code_edit": _as_code,
    "feature_extractor": _name_vector_blocks,
    "topic_classifier": _merge_blend_into_ensemble,
    "text_pipeline": _add_word_rules,
    "topic_tree": _spread_tallies,
}


def read_format1(root: Any, read_array: Callable[[int], Array]) -> Any:
    """Decode the JSON of a format 1 file into the records of the present format."""
    return Decoder(read_array, _upgrade)(_map_objects(root, "object", _with_present_names))


def format1_fingerprint(value: Any) -> str:
    """Return the hash that format 1 made of a value, by which its checkpoints know their fit."""
    arrays: list[Array] = []
    return digest(_map_objects(encode(value, arrays), "kind", _with_format1_names), arrays)


def format1_batch(
    table: pl.DataFrame, rows: range, text_column: str | None
) -> tuple[pl.DataFrame, str | None]:
    """Give a stored corpus's batch the columns of `corpus.parquet`, and name that of its texts.

    Format 1 kept the input's columns under their own names, and no ids that were row numbers.
    """
    ours = {"topicsieve:id": "id", "topicsieve:text": "text"}
    columns = {ours.get(c.name, f"input/{c.name}"): c for c in table}
    columns.setdefault("id", pl.int_range(rows.start, rows.stop, eager=True))
    if text_column is not None:
        text_column = "text" if "text" in columns else f"input/{text_column}"
    return pl.DataFrame(columns), text_column


def _upgrade(record: Record) -> Record:
    record.arguments = deepcopy(_ADDED_ARGUMENTS.get(record.kind, {})) | record.arguments
    if record.state:
        record.state = deepcopy(_ADDED_STATE.get(record.kind, {})) | record.state
    if convert := _CONVERSIONS.get(record.kind):
        convert(record)
    return record


def _with_present_names(node: dict[str, Any]) -> dict[str, Any]:
    kind = _KINDS[node["object"]]
    new = _NEW_KEYS.get(kind, {})
    arguments = {new.get(name, name): item for name, item in node["arguments"].items()}
    state = {new.get(name, name.removesuffix("_")): item for name, item in node["state"].items()}
    return {"kind": kind, "arguments": arguments, "state": state}


def _with_format1_names(node: dict[str, Any]) -> dict[str, Any]:
    kind = node["kind"]
    old = {key: name for name, key in _NEW_KEYS.get(kind, {}).items()}
    added = {*_ADDED_ARGUMENTS.get(kind, ()), *_ADDED_STATE.get(kind, ())}
    arguments = {old.get(k, k): item for k, item in node["arguments"].items() if k not in added}
    state = {old.get(k, f"{k}_"): item for k, item in node["state"].items() if k not in added}
    return {"object": _CLASS_NAMES.get(kind, kind), "arguments": arguments, "state": state}


def _map_objects(node: Any, tag: str, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """Return JSON data with ``change`` applied to each dict that has the key ``tag``."""
    if isinstance(node, list):
        return [_map_objects(item, tag, change) for item in node]
    if not isinstance(node, dict):
        return node
    inner = {key: _map_objects(item, tag, change) for key, item in node.items()}
    return change(inner) if node.keys() == {tag, "arguments", "state"} else inner
