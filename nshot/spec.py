"""What a run is. Its id, its stored record and its caption all come from one frozen spec."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, SerializeAsAny, ValidationError

from nshot.errors import invalid

ShotUnit = Literal["per-class", "total"]


def digest(value: Any) -> str:
    """A 64-bit hash of a JSON value, the same on every machine."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def canonical(self) -> dict[str, Any]:
        """Every value, defaults too. A field added later keeps old ids by being None at its old behaviour."""
        return self.model_dump(mode="json", exclude_none=True)


_Value = TypeVar("_Value", bound=Frozen)


def parse(kind: type[_Value], values: Mapping[str, Any]) -> _Value:
    try:
        return kind(**values)
    except ValidationError as error:
        raise invalid(error) from error


class RunSpec(Frozen):
    """Everything that can change a run's result, and nothing else."""

    method: str
    method_version: int
    model: str
    revision: str
    task: str
    language: str
    data: str
    """A fingerprint of the examples that the run can see, with their counts."""
    queries: int
    shots: int
    seed: int
    shot_unit: ShotUnit | None = None
    support_language: str | None = None
    ways: int | None = None
    """Set when the run uses a subset of the classes."""
    fixed_support: Literal[True] | None = None
    """The support set is the one that published work shares."""
    private: Literal[True] | None = None
    """The data is a user's own, so the run is never published."""
    options: SerializeAsAny[Frozen]

    @property
    def run_id(self) -> str:
        return digest(self.canonical())

    @property
    def result_id(self) -> str:
        """Shared by the runs that differ in nothing but the seed."""
        return digest({**self.canonical(), "seed": None})

    def __str__(self) -> str:
        return f"{self.task}, {self.language}, {self.model}, {self.shots} shots, seed {self.seed}"
