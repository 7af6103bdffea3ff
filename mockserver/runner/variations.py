"""Variations in every sandbox of a run, and the text of `--vary` that names one."""

import re
from collections.abc import Sequence
from typing import cast, get_args

from mockserver.control.variation_operations import arm_variation
from mockserver.errors import MockServerError
from mockserver.exploring.findings import Finding
from mockserver.runner.fake import Results
from mockserver.runtime.faults.armed import FaultSpec
from mockserver.runtime.sandbox import HostedSandbox
from mockserver.runtime.variations.activity import Violation
from mockserver.runtime.variations.trials import Trial
from mockserver.runtime.variations.variation import variations_among
from mockserver.runtime.world import World
from mockserver.services import DEFINITIONS

_VARY = re.compile(
    rf"""(?P<service>{"|".join(DEFINITIONS)}) \. (?P<variation>\w+) (,on=(?P<on>[^,]+))? (,skip=(?P<skip>[0-9]{{1,9}}))?
         (,forbid=(?P<forbid>{"|".join(get_args(Violation))}))?""",
    re.VERBOSE,
)


def read_vary(text: str) -> FaultSpec:
    match = _VARY.fullmatch(text)
    if match is None:
        raise MockServerError(
            f"--vary is {text!r:.80}; expected SERVICE.NAME[,on=OPERATION][,skip=N][,forbid=KIND], "
            f"such as {next(iter(DEFINITIONS))}.lost_reply"
        )
    spec = {name: value for name, value in match.groupdict().items() if value}
    return cast(FaultSpec, spec | {"skip": int(match["skip"] or 0)})


def spec_of(trial: Trial) -> FaultSpec:
    spec = {"service": trial.service, "variation": trial.variation, "skip": trial.skip}
    return cast(FaultSpec, spec | {"on": trial.on} if trial.on else spec)


def vary_flags(finding: Finding) -> list[str]:
    words = []
    for trial in finding.trials:
        options = {"on": trial.on, "skip": trial.skip, "forbid": finding.forbid if trial is finding.trial else None}
        parts = [f"{trial.service}.{trial.variation}", *(f"{name}={value}" for name, value in options.items() if value)]
        words += ["--vary", ",".join(parts)]
    return words


def _aim(spec: FaultSpec) -> object:
    return spec["service"], spec.get("variation"), spec.get("on")


class VariedResults(Results):
    """Arms the variations in each sandbox, and again after each reset."""

    def __init__(self, specs: Sequence[FaultSpec], *, records: bool = False) -> None:
        super().__init__(records=records)
        self._specs = [cast(FaultSpec, {**each, "optional": True}) for each in specs]  # some sandbox will meet it
        self._idle = list(self._specs)

    def world_began(self, sandbox: HostedSandbox, world: World) -> None:
        super().world_began(sandbox, world)
        inherited = [_aim(each.spec) for each in variations_among(world.faults)]  # from a starting point
        for spec in self._specs:
            if _aim(spec) not in inherited:
                arm_variation(spec, self.services, world)

    def world_ends(self, sandbox: HostedSandbox, *, drops_problems: bool) -> None:
        super().world_ends(sandbox, drops_problems=drops_problems)
        met = [_aim(each.spec) for each in variations_among(sandbox.world.faults) if each.struck]
        self._idle = [each for each in self._idle if _aim(each) not in met]

    def failure(self) -> str | None:
        unmet = [
            f'the variation "{each.get("variation")}" never happened: no request was there for it'
            for each in self._idle
        ]
        return super().failure() or next(iter(unmet), None)
