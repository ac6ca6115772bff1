"""The settings of a batch system. ``workflows/cluster.toml`` explains each."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

#: One word of a batch script's header.
QueueWord = Annotated[str, Field(pattern=r"^[\w.,:@/-]*$", max_length=100, coerce_numbers_to_str=True)]


class ClusterSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    system: Literal["slurm", "pbs", "sge"]
    jobs: Annotated[int, Field(ge=1, le=10_000)]
    cores: Annotated[int, Field(ge=1, le=1024)]
    memory: Annotated[str, Field(pattern=r"^\d+ ?[MGT]i?B$")]
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:\d\d:\d\d$")]
    queue: QueueWord
    account: QueueWord
    interface: QueueWord
    directives: tuple[str, ...]
    prologue: tuple[str, ...]
