"""Labels as users bring them: of any type, and missing on some documents in many spellings."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.utils.validation import column_or_1d

from topicsieve.arguments import non_negative
from topicsieve.arrays import Array, Floats, Ints
from topicsieve.errors import InputError, warn
from topicsieve.storage.checks import require, require_texts

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None

# A classifier's time and memory grow with its classes times its words, and with their square.
MAX_CLASSES = 1000

# What programs and people write for "no label". Case, spacing and brackets are ignored.
_MISSING = re.compile(
    r"[-\u2010-\u2015\u2212_.?\u2026/]*|n\s?[/.\\]\s?a\.?|nan|null|\\n|tbd|tbc"
    r"|not (available|applicable|set|labell?ed|assigned)|no label|unlabell?ed"
    r"|#(n/a|na|n/a n/a|nv|null!|value!|ref!|name\?|div/0!|num!)"
)
# These can mean "no label" too, but are often real categories.
_AMBIGUOUS = frozenset({"none", "nil", "unknown", "missing", "undefined", "blank", "empty"})
# Beside one of these, "NA" is North America or Namibia.
_REGIONS = frozenset(
    {"eu", "emea", "apac", "apj", "latam", "mea", "mena", "anz", "asia", "europe", "sa", "af", "oc",
     "us", "uk", "gb", "de", "fr", "za"}
)  # fmt: skip
# Beside two of these, "none" is the bottom of a scale.
_GRADES = frozenset(
    {"low", "medium", "high", "mild", "moderate", "severe", "minor", "major", "critical", "slight",
     "weak", "strong", "some", "few", "many", "partial", "full", "all", "positive", "negative"}
)  # fmt: skip


def read_classes(y: Any, n_documents: int) -> tuple[Array, Ints]:
    """Check a classifier's training labels, and return what `encode_labels` does."""
    if y is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None; give a label for "
            "each document."
        )
    labels = np.asarray(y, dtype=object)
    if labels.shape[1:] == (1,):
        labels = column_or_1d(labels, warn=True)
    kinds = set(map(type, labels.flat))
    if labels.ndim != 1 or any(issubclass(kind, list | tuple | set | np.ndarray) for kind in kinds):
        raise InputError(
            "Give exactly one label for each document, in a list or a column. Only a "
            "TopicClassifier learns several."
        )
    classes, codes = encode_labels(labels, n_documents)
    check_classes(classes, int((codes >= 0).sum()))
    return classes, codes


def check_classes(classes: Array, n_labelled: int) -> None:
    """Refuse labels that are no categories, too few or too many."""
    is_float = classes.dtype.kind == "f"
    if is_float and not (np.isfinite(classes) & (classes == classes.round())).all():
        raise InputError("The labels are continuous numbers; group them into classes first.")
    if classes.dtype.kind not in "Ubiuf":
        raise InputError("The labels must be text or whole numbers; convert them with str.")
    if len(classes) < 2:
        found = f"only one class, {classes[0].item()!r}" if len(classes) else "no class"
        raise InputError(f"The labels name {found}; label documents of at least two classes.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(classes):,} different labels on {n_labelled:,} documents, and "
            f"a classifier takes at most {MAX_CLASSES:,}. If they are names or ids, choose another "
            "column of labels; otherwise merge the rare labels, or leave them blank."
        )


def encode_labels(y: Any, n_documents: int, known: Array | None = None) -> tuple[Array, Ints]:
    """Number the labels, and warn of any text that is taken for a missing label.

    Parameters
    ----------
    y : array-like of shape (n_documents,)
        None, NaN, pandas' NA, blank text and the `missing_spellings` all mean no label.
    n_documents : int
    known : ndarray, optional
        A fitted model's classes. These are never missing, and nothing is reported.

    Returns
    -------
    classes : ndarray of shape (n_classes,)
        The labels, sorted.
    codes : ndarray of shape (n_documents,)
        Each document's index in ``classes``, or -1 if it has no label.
    """
    labels = np.asarray(y, dtype=object)
    if labels.shape != (n_documents,):
        raise InputError(
            f"There are {labels.size:,} labels for {n_documents:,} documents; give one for each."
        )
    texts = Counter(label for label in labels if isinstance(label, str) and label.strip())
    has_text_classes = not all(map(_may_be_missing, texts))
    if known is None:
        missing = missing_spellings(texts)
        _report_missing(texts, missing)
    else:
        missing = {text for text in texts if _may_be_missing(text) and text not in known.tolist()}

    def is_present(label: Any) -> bool:
        if isinstance(label, str):
            return label in texts and label not in missing
        # NaN is not equal to itself, and pandas' NA answers a comparison with NA.
        equal = label == label
        if label is None or not (isinstance(equal, bool | np.bool_) and equal):
            return False
        # Among text labels, the number -1 is scikit-learn's mark of an unlabelled sample.
        return not (has_text_classes and label == -1)

    present = np.array([is_present(label) for label in labels], bool)
    codes = np.full(n_documents, -1)
    try:
        classes, codes[present] = np.unique(labels[present].tolist(), return_inverse=True)
    except TypeError as error:
        raise InputError("The labels are of mixed types; convert them with str.") from error
    return classes, codes


def missing_spellings(texts: Collection[str]) -> set[str]:
    """Return those of some distinct text labels that mean "no label".

    The other labels decide the doubtful cases. "NA" is real among codes of regions, "-"
    beside "+", and "None" on a scale or beside a single other label. "none" and "unknown" are real
    unless the labels spell a missing one in some other way too.
    """
    others = {text.strip() for text in texts if not _may_be_missing(text)}
    folded = {text.casefold() for text in others}
    on_a_scale = len(folded & _GRADES) >= 2

    def is_certain(text: str) -> bool:
        if text in ("NA", "na"):
            return folded.isdisjoint(_REGIONS)
        if text == "-":
            return "+" not in others
        if text == "None":  # What str(None) gives.
            return not (on_a_scale and any(map(str.istitle, others))) and len(others) != 1
        # In brackets, as in "(blank)", even an ambiguous word is a placeholder.
        return _may_be_missing(text) and text.casefold() not in _AMBIGUOUS

    missing = {text for text in texts if is_certain(text.strip())}
    if missing and len(others) != 1:
        doubtful = _AMBIGUOUS - {"none", "nil"} if on_a_scale else _AMBIGUOUS
        missing |= {text for text in texts if _plain(text) in doubtful}
    return missing


def accuracy(predicted: Array, y: Any, classes: Array, sample_weight: Any = None) -> float:
    """Return the share of right predictions among the documents that have a label in ``y``."""
    labels, codes = encode_labels(np.ravel(np.asarray(y, dtype=object)), len(predicted), classes)
    if not (labelled := codes >= 0).any():
        raise InputError("No document has a label, so there is nothing to score against.")
    if (labels.dtype.kind == "U") != (classes.dtype.kind == "U"):
        raise InputError(
            f"The model's labels are such as {predicted[0].item()!r}, and these such as "
            f"{labels.tolist()[0]!r}; convert them to the same type."
        )
    weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
    return float(np.average(labels[codes[labelled]] == predicted[labelled], weights=weights))


def class_log_weights(class_weight: ClassWeight, classes: Array, sizes: Ints) -> Floats:
    """Return the logarithm of each class's weight. ``sizes`` are the classes' documents."""
    if class_weight is None:
        return np.zeros(len(classes))
    if isinstance(class_weight, str):
        return np.log(sizes.mean() / np.where(sizes > 0, sizes, sizes.mean()))
    names = classes.tolist()
    if unknown := [name for name in class_weight if name not in names]:
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {names}.")
    weights = [non_negative("Each class_weight", class_weight.get(name, 1)) for name in names]
    if not all(weights):
        raise InputError("Each class_weight must be a number above zero.")
    return np.log(weights)


def require_classes(classes: Array) -> None:
    """Refuse loaded classes that no fit could have given."""
    require(classes.ndim == 1 and classes.dtype.kind in "Ubiuf", "its classes are damaged")
    require(len(np.unique(classes)) == len(classes) > 1, "its classes are damaged")
    require_texts(classes.astype(str).tolist(), "classes")


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip("()[]<>{}\"' ")


def _may_be_missing(text: str) -> bool:
    plain = _plain(text)
    # "NaT" is pandas' missing time, but "NAT" is a subject of support tickets.
    return plain in _AMBIGUOUS or plain == "na" or text == "NaT" or bool(_MISSING.fullmatch(plain))


def _report_missing(texts: Counter[str], missing: set[str]) -> None:
    """Say which spellings were taken for no label, and which doubtful ones were not."""

    def listed(chosen: Collection[str]) -> str:
        return ", ".join(f'"{text}" ({n:,})' for text, n in texts.most_common() if text in chosen)

    if missing:
        warn(
            f"Documents with these labels count as not labelled: {listed(missing)}. If one is a "
            "real category, give it another name.",
            "missing labels",
        )
    if kept := [text for text in texts if text not in missing and _may_be_missing(text)]:
        warn(
            f"These labels count as real categories: {listed(kept)}. If one means that a document "
            "has no label, leave it blank.",
            "doubtful labels",
        )
