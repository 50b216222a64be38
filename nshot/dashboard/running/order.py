"""An experiment as the form describes it, and its forms as a file, as commands and as a link to the results."""

import json
from dataclasses import dataclass

from nshot.export.shell import command_line
from nshot.methods import get_method


@dataclass(frozen=True)
class Order:
    task: str
    languages: tuple[str, ...]
    models: dict[str, tuple[str, ...]]
    """By method. None at all means the method's default."""
    shots: tuple[int, ...]
    seeds: int

    def grids(self) -> list[dict[str, object]]:
        """A method is left out of the shot counts that it cannot do."""
        grids: list[dict[str, object]] = []
        for method, models in self.models.items():
            shots = [count for count in self.shots if count >= get_method(method).fewest_shots]
            grid: dict[str, object] = {"method": method, "task": self.task, "model": models}
            grid |= {"languages": self.languages, "shots": shots}
            if shots:
                grids.append({name: value for name, value in grid.items() if value} | {"seeds": [*range(self.seeds)]})
        return grids

    def file(self) -> str:
        """JSON's strings, numbers and lists are TOML too."""
        tables = [
            "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in grid.items())
            for grid in self.grids()
        ]
        return "\n".join(f"[[grid]]\n{table}" for table in tables)

    def commands(self) -> str:
        def written(value: object) -> str:
            return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

        flags = [
            [word for name, value in grid.items() for word in (f"--{name}", written(value))] for grid in self.grids()
        ]
        return "\n".join(command_line(["nshot", "run", *words]) for words in flags)

    def link(self) -> dict[str, list[str]]:
        """The parameters of the Shots page."""
        return {"show": [self.task], "language": list(self.languages), "method": list(self.models)}
