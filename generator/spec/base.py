"""What all models share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag

from generator.diagnostics import Refusal, suggest
from generator.diagnostics.codes import CODES
from generator.spec.markers import Independent, NotFrozen, NotInherited
from generator.spec.names import Name


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


class Model(BaseModel):
    # The first line of a field's description is its summary in lists. Each further line is a paragraph of detail.
    # A validator is built at first use, so that a command pays only for the kinds that it meets.
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=camel, defer_build=True)


def fields_marked(marker: object, model: type[Model]) -> frozenset[str]:
    """Their names in a spec."""
    return frozenset(camel(name) for name, field in model.model_fields.items() if marker in field.metadata)


def _shape(value: Any) -> str:
    if isinstance(value, dict | BaseModel):
        return MAP.tag
    return LIST.tag if isinstance(value, list | tuple) else TEXT.tag


TEXT, LIST, MAP = Tag("<text>"), Tag("<list>"), Tag("<map>")
BY_SHAPE = Discriminator(_shape)
"""For a field with several forms: picks one by what was typed, so that only its errors are reported."""

OR_EMPTY = BeforeValidator(lambda value: {} if value is None else value)
"""For a map entry whose fields are all optional: `name:` alone means `name: {}`."""


def _ignorable(code: Any) -> Any:
    if isinstance(code, str) and code not in CODES:
        known = [name for name in CODES if CODES[name].ignorable]
        raise Refusal("value", (), f"there is no finding code {code}", suggest(code, known))
    if isinstance(code, str) and not CODES[code].ignorable:
        raise Refusal("value", (), f"{code} is an error that cannot be ignored")
    return code


Ignored = Annotated[
    tuple[Annotated[str, BeforeValidator(_ignorable)], ...], Field(description="Finding codes to silence.")
]


class Spec(Model):
    name: NotInherited[NotFrozen[Name]] = Field(description="Lower-case letters, digits and hyphens.")
    description: NotInherited[Independent[NotFrozen[str]]] = Field(
        "", description="For readers of the spec; it changes nothing that is rendered."
    )
    ignore: Independent[NotFrozen[Ignored]] = ()
