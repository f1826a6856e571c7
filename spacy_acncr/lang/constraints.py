"""The registered collaborator that says which rules hold, for either resolver."""

from dataclasses import dataclass, fields

from spacy.util import registry


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """docs/api.md describes each. `explain` calls a rule by its name here."""

    identity: bool = True
    person: bool = True
    binding: bool = True
    empty_it: bool = True
    speakers: bool = True
    cast: bool = True
    quotations: bool = True
    parts: bool = True


NO_CONSTRAINTS = Constraints(**{rule.name: False for rule in fields(Constraints)})
registry.misc("acncr.Constraints.v1")(Constraints)
