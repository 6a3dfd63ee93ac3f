"""What a file holds of each of our classes, and the way between an object and its `Record`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from topicsieve.arguments import Unsaved, check_arguments
from topicsieve.storage.checks import require


@dataclass
class Record:
    """An object as a file holds it: plain values under the keys of its kind's `Schema`.

    ``state`` is empty for a model that is not fitted, and for an object that learns nothing.
    """

    kind: str
    arguments: dict[str, Any]
    state: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Schema:
    """The names under which a file holds a class. They are the format; Python's names are not.

    Parameters
    ----------
    kind : str
        The class's name in a file. It is empty for a base class that is never stored by itself.
    arguments : tuple of str
        A key for each argument of the constructor. By default it is the argument's name.
    state : tuple of str
        A key for each fitted attribute. By default it is the attribute's name less the last "_".
    names : dict, optional
        The Python name for each key that does not follow those defaults.
    """

    kind: str
    arguments: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)

    def extend(
        self,
        kind: str,
        arguments: tuple[str, ...] = (),
        state: tuple[str, ...] = (),
        names: Mapping[str, str] | None = None,
    ) -> Self:
        """Return the schema of a subclass, which stores these as well."""
        both = {**self.names, **(names or {})}
        return type(self)(kind, (*arguments, *self.arguments), (*self.state, *state), both)

    @property
    def parameters(self) -> dict[str, str]:
        """The constructor's parameter for each key of ``arguments``."""
        return {key: self.names.get(key, key) for key in self.arguments}

    @property
    def attributes(self) -> dict[str, str]:
        """The attribute for each key of ``state``."""
        return {key: self.names.get(key, f"{key}_") for key in self.state}


# Each kind's class, once its module has been imported. A file can build no other.
CLASSES: dict[str, type["Storable"]] = {}


class Storable:
    """An object that a file can hold. A subclass says what is stored in its ``_schema``."""

    _schema: ClassVar[Schema] = Schema("")
    # Whether a user gives its arguments, which are then checked against their annotations.
    _takes_settings: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_schema" in vars(cls) and cls._schema.kind:
            CLASSES[cls._schema.kind] = cls

    def _for_file(self) -> Self:
        """Return what a saved model holds in place of this object: a copy, with words hashed."""
        return self

    def _check_stored(self) -> None:
        """Raise ValueError if the attributes just loaded do not fit together."""

    def _try_out(self) -> None:
        """Use the checked object once, so that a damaged file fails when it is opened."""


def has_schema(value: object) -> bool:
    """Tell whether an object is of one of our stored classes, and not of a user's subclass."""
    return isinstance(value, Storable) and CLASSES.get(value._schema.kind) is type(value)


def to_record(value: Storable) -> Record:
    """Return what a file holds of an object. A user's subclass is stored as our class above it."""
    schema = value._schema
    _check_settings(value)
    arguments = {key: getattr(value, name) for key, name in schema.parameters.items()}
    # An attribute's default on the class does not make a model fitted.
    fitted = not vars(value).keys().isdisjoint(schema.attributes.values())
    present = {key: name for key, name in schema.attributes.items() if hasattr(value, name)}
    state = {key: getattr(value, name) for key, name in present.items()} if fitted else {}
    return Record(schema.kind, arguments, state)


def build(value: Any, own_code: Mapping[str, Any]) -> Any:
    """Return a value with each `Record` in it made into a checked object, or raise ValueError.

    ``own_code`` replaces unsaved arguments of the same name, such as a user's tokenizer.
    """
    match value:
        case Record():
            return _build_object(value, own_code)
        case list() | tuple() if not all_text(value):
            return type(value)(build(item, own_code) for item in value)
        case dict():
            return {key: build(item, own_code) for key, item in value.items()}
    return value


def all_text(items: list[Any] | tuple[Any, ...]) -> bool:
    """Recognise a list of strings, such as a vocabulary, without a Python loop over its words."""
    return bool(items) and all(issubclass(kind, str) for kind in set(map(type, items)))


def _build_object(record: Record, own_code: Mapping[str, Any]) -> Storable:
    require(record.kind in CLASSES, "it holds an object of an unknown kind")
    kind = CLASSES[record.kind]
    schema = kind._schema
    problem = f"its {record.kind} lacks a part, or has an unknown one"
    require(record.arguments.keys() == set(schema.arguments), problem)
    require(not record.state or record.state.keys() == set(schema.state), problem)
    arguments = {}
    for key, name in schema.parameters.items():
        value = build(record.arguments[key], own_code)
        arguments[name] = own_code.get(name, value) if isinstance(value, Unsaved) else value
    built = kind(**arguments)
    _check_settings(built)
    for key, value in record.state.items():
        setattr(built, schema.attributes[key], build(value, own_code))
    if record.state or not schema.state:
        built._check_stored()
    return built


def _check_settings(value: Storable) -> None:
    """Saving and loading ask the same of settings, so that what is saved also opens."""
    if value._takes_settings:
        check_arguments(type(value), vars(value))
