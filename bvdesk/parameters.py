"""Parameters are declared once; validation, files, widgets and sweeps all derive from the declaration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf, isinf, isnan
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, Union, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from bvdesk.errors import InputError, InvalidValue, quoted, suggestion

ABSENT = "none"  # how files spell a value that is left out
# JSON and Python have no literal for infinity, so it is written as a word too.
_SPELT_VALUES = {ABSENT: None, "inf": inf, "-inf": -inf}
SweepValue = int | float | bool | str | None
ValueType = Literal["integer", "number", "flag", "text", "choice", "list", "mapping", "settings"]


@dataclass(frozen=True)
class Parameter:
    """One field, described without reference to any toolkit."""

    title: str
    help: str
    low: float | None = None  # the bounds, both included
    high: float | None = None
    slider: tuple[float, float] | None = None  # the useful part of the bounds
    log: bool = False
    sweep: tuple[SweepValue, ...] = ()  # the values that a new sweep starts with
    absent: str = ""  # what leaving it out means: "no penalty"
    short: str = ""  # its name in a sentence, if the title is too long for that
    advanced: bool = False  # folded away in the panel
    takes_share: bool = False  # a number between 0 and 1 is allowed too
    # The rest is read from the annotation.
    name: str = ""
    type: ValueType = "text"
    words: tuple[str, ...] = ()  # the choices, or the words allowed beside a number
    optional: bool = False
    takes_text: bool = False
    item_type: ValueType = "text"

    @property
    def numeric(self) -> bool:
        return self.type in ("integer", "number")

    def allowed(self) -> str:
        """What the field takes, to follow "must be"."""
        forms = {
            "integer": "a whole number",
            "number": "a number",
            "flag": "true or false",
            "text": "text",
            "list": {"number": "a list of numbers", "text": "a list of texts"}.get(self.item_type, "a list"),
            "mapping": "a table of names and values",
            "settings": "a table of settings",
        }
        options = [forms[self.type]] if self.type in forms else []
        if self.numeric and self.low is not None and self.high is not None:
            options[0] += f" from {self.low:,.12g} to {self.high:,.12g}"
        options += ["a share between 0 and 1"] * self.takes_share
        options += [f'"{word}"' for word in self.words]
        if self.takes_text and self.type != "text":
            options.append("text")
        return " or ".join(options)

    def within_bounds(self, value: object) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return True
        if self.takes_share and 0 < value < 1:
            return True
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


def parameter(default: Any, title: str, help: str, **hints: Any) -> Any:
    """Declares a field of `Settings`. A default of `...` makes it required; `hints` go to `Parameter`."""
    field = Field(default)
    field.metadata.append(Parameter(title, help, **hints))
    return field


class Settings(BaseModel):
    """A frozen, validated group of parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parameters(cls) -> Mapping[str, Parameter]:
        return _declared(cls)

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validates `data`; the first fault becomes an `InputError` that names its field."""
        if isinstance(data, cls):
            return data
        if not isinstance(data, Mapping):
            raise InvalidValue(f"must be a table of settings, not {quoted(data)}.")
        for key in data:
            if key not in cls.model_fields:
                raise InputError(f"unknown key. {suggestion(key, cls.model_fields)}", (str(key)[:60],))
        try:
            return cls.model_validate(dict(data))
        except ValidationError as error:
            raise _first_fault(cls, error) from None

    def changed(self, **changes: object) -> Self:
        # Defaults need no check, and a sweep makes many copies.
        given = self.model_fields_set
        return self.parse({name: value for name, value in vars(self).items() if name in given} | changes)

    def changed_at(self, path: Sequence[str | int], value: object) -> Self:
        """A validated copy with one value replaced, however deep."""
        head = str(path[0])
        try:
            value = _replaced(getattr(self, head), path[1:], value)
        except InputError as error:
            raise error.inside(head) from None
        return self.changed(**{head: value})

    def to_data(self) -> dict[str, Any]:
        """Plain values that TOML and JSON can hold, and that `parse` reads back."""
        return {name: _plain(value) for name, value in vars(self).items() if value is not None}

    @field_validator("*", mode="wrap")
    @classmethod
    def _check_against_declaration(cls, value: Any, validate: Any, info: ValidationInfo) -> Any:
        declared = cls.parameters().get(info.field_name or "")
        if declared is None:
            return validate(value)
        value = _respelled(value, declared)
        if declared.numeric and isinstance(value, bool):
            raise _refusal(value, declared)
        try:
            checked = validate(value)
        except ValidationError as error:
            explained = any("error" in fault.get("ctx", {}) for fault in error.errors())
            raise (error if explained else _refusal(value, declared)) from None
        if not declared.within_bounds(checked):
            raise _refusal(value, declared)
        return checked


class Kind(Settings):
    """Settings that a catalogue offers under the word in their `kind` field."""

    title: ClassVar[str]
    summary: ClassVar[str]  # one sentence, for tooltips and `bvdesk list`
    kind: str


AnyKind = TypeVar("AnyKind", bound=Kind)


def by_kind(*classes: type[AnyKind]) -> dict[str, type[AnyKind]]:
    return {cls.model_fields["kind"].default: cls for cls in classes}


def kind_of(catalogue: Mapping[str, type[AnyKind]], data: Mapping[str, object]) -> type[AnyKind]:
    """The class that a table's "kind" names."""
    if "kind" not in data:
        raise InvalidValue(f"is required. {suggestion('', catalogue)}", ("kind",))
    kind = str(data["kind"]).strip().casefold()
    if kind not in catalogue:
        raise InputError(f"unknown kind {quoted(data['kind'])}. {suggestion(kind, catalogue)}", ("kind",))
    return catalogue[kind]


def parse_kind(catalogue: Mapping[str, type[AnyKind]], data: object) -> AnyKind:
    if not isinstance(data, Mapping):
        raise InvalidValue(f'must be a table with a "kind", not {quoted(data)}.')
    return kind_of(catalogue, data).parse({key: value for key, value in data.items() if key != "kind"})


class ExactValues(tuple[SweepValue, ...]):
    """Values among which 1, 1.0 and true all differ, as they do to scikit-learn."""

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and list(map(type, self)) == list(map(type, other))  # type: ignore[call-overload]

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def sweep_values(values: object) -> tuple[SweepValue, ...]:
    """Validates a list of values to try. Use it as a `PlainValidator`."""
    limit = 1000
    if isinstance(values, range) or (isinstance(values, np.ndarray) and values.ndim):
        values = np.asarray(values[: limit + 1]).tolist()
    if not isinstance(values, list | tuple) or not 0 < len(values) <= limit:
        raise InvalidValue(f"must be a list of 1 to {limit} values, not {quoted(values)}.")
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    for value in plain:
        if not isinstance(value, SweepValue) or (isinstance(value, float) and isnan(value)):
            raise InvalidValue(f"must hold numbers or words, not {quoted(value)}.")
    return ExactValues(map(unspelt, plain))


def is_infinite(value: object) -> bool:
    return isinstance(value, float) and isinf(value)


def spelt(value: SweepValue) -> SweepValue:
    """The value as JSON can hold it: infinity is "inf" or "-inf"."""
    return str(value) if is_infinite(value) else value


def unspelt(value: SweepValue) -> SweepValue:
    """The value that "none", "inf" or "-inf" stands for. Any other stays as it is."""
    return _SPELT_VALUES.get(value.casefold(), value) if isinstance(value, str) else value


def show_value(value: object, exactly: bool = False) -> str:
    """A setting's value as labels show it. `exactly` tells the share 1.0 from the count 1."""
    if exactly and isinstance(value, float) and value.is_integer() and abs(value) < 1e6:
        return f"{value:.1f}"
    if value is None:
        return ABSENT
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _replaced(holder: Any, path: Sequence[str | int], value: object) -> object:
    if not path:
        return value
    if isinstance(holder, Settings):
        return holder.changed_at(path, value)
    if isinstance(holder, Mapping):
        return {**holder, ".".join(map(str, path)): value}
    position = int(path[0])
    try:
        return (*holder[:position], _replaced(holder[position], path[1:], value), *holder[position + 1 :])
    except InputError as error:
        raise error.inside(position) from None


def _plain(value: object) -> object:
    if isinstance(value, int | float | str):  # first, since a long sweep has thousands
        return spelt(value)
    if isinstance(value, Settings):
        return value.to_data()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return ABSENT if value is None else value


def _respelled(value: object, declared: Parameter) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str):
        word = value.strip().casefold()
        if word in declared.words:
            return word
        if word == ABSENT and declared.optional and not declared.takes_text:
            return None
    return value


def _refusal(value: object, declared: Parameter) -> InputError:
    return InvalidValue(f"must be {declared.allowed()}, not {quoted(value)}.")


def _first_fault(cls: type[Settings], error: ValidationError) -> InputError:
    fault = error.errors()[0]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause.inside(*fault["loc"])
    if fault["type"] == "missing":
        declared = cls.parameters().get(str(fault["loc"][0]))
        return InvalidValue(f"is required. {declared.help if declared else ''}".strip(), fault["loc"])
    return InputError(f"{fault['msg']}, not {quoted(fault['input'])}.", fault["loc"][:1])


@cache
def _declared(cls: type[Settings]) -> dict[str, Parameter]:
    return {
        name: _completed(hint, name, field.annotation)
        for name, field in cls.model_fields.items()
        for hint in field.metadata
        if isinstance(hint, Parameter)
    }


def _completed(hint: Parameter, name: str, annotation: Any) -> Parameter:
    options = _options(annotation)
    words = tuple(word for option in options if get_origin(option) is Literal for word in get_args(option))
    types = [option for option in options if option is not NoneType and get_origin(option) is not Literal]
    value_type = _value_type(types[0]) if types else "choice"
    return replace(
        hint,
        name=name,
        type=value_type,
        words=words,
        optional=NoneType in options,
        takes_text=str in options,
        item_type=_item_type(types[0]) if value_type == "list" else "text",
    )


def _options(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Annotated:
        return _options(get_args(annotation)[0])
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _value_type(annotation: Any) -> ValueType:
    names: dict[Any, ValueType] = {
        bool: "flag",
        int: "integer",
        float: "number",
        str: "text",
        tuple: "list",
        dict: "mapping",
    }
    return names.get(get_origin(annotation) or annotation, "settings")


def _item_type(annotation: Any) -> ValueType:
    options = _options(get_args(annotation)[0])
    return _value_type(options[0]) if len(options) == 1 else "choice"
