"""What ranking works with: candidates for the cause, their tiers, rules and decisions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from troubleshoot.engine.evidence.events import Event
from troubleshoot.engine.model.diagnosis import FindingRole
from troubleshoot.engine.model.lines import Line
from troubleshoot.engine.ranking.folding import EventGroup
from troubleshoot.engine.ranking.timeline import Timeline


class Tier(IntEnum):
    """How likely a message is to be the cause. The lowest number ranks first."""

    # These can be the cause.
    ERROR = 0
    SUPERSEDED = 1  # An error that the program went past on its way to another.
    KNOWN_WARNING = 2
    KNOWN_SYMPTOM = 3
    PLAIN_WORDS = 4
    PARTIAL_FAILURE = 5  # It ended an earlier run, a model or a request.
    # These show that something failed, but not why.
    SYMPTOM = 6
    WRAPPER = 7
    # These are no failure.
    RECOVERED = 8
    WARNING = 9
    HARMLESS = 10

    @property
    def can_be_cause(self) -> bool:
        return self <= Tier.PARTIAL_FAILURE

    @property
    def is_failure(self) -> bool:
        return self <= Tier.WRAPPER

    @property
    def role(self) -> FindingRole:
        """The role in a tier that cannot be the cause. In the other tiers a rule gives it."""
        if self is Tier.HARMLESS:
            return "harmless"
        return "consequence" if self.is_failure else "warning"


@dataclass(eq=False)
class Candidate:
    """A message with its repeats, the one that is shown as evidence, and where it ranks."""

    group: EventGroup
    event: Event
    timeline: Timeline
    tier: Tier = Tier.ERROR
    role: FindingRole = "warning"
    trace: list["Decision"] = field(default_factory=list)

    @cached_property
    def recovery(self) -> Line | None:
        return self.timeline.recovery_after(self.event)

    @property
    def deciding(self) -> "Decision":
        """The last decision on its tier or, for an error that has rivals, the one on its role."""
        if self.tier is Tier.ERROR and self.trace[-1].rule.id != "only-failure":
            return self.trace[-1]
        return [each for each in self.trace if isinstance(each.rule.outcome, Tier)][-1]

    def apply(self, decision: "Decision | None") -> bool:
        if decision:
            self.trace.append(decision)
            if isinstance(outcome := decision.rule.outcome, Tier):
                self.tier = outcome
            elif outcome:
                self.role = outcome
        return decision is not None


# What a condition returns: a line of the candidate's file, another candidate, or True for the
# candidate's own line. False and None mean that the rule does not apply.
Proof = Line | Candidate | bool | None
# The second argument is what the step compares the candidate with.
Condition = Callable[[Candidate, Any], Proof]


class Rule(NamedTuple):
    """`outcome` is the tier or the role that it gives. `why` may name the proof's `{line}`."""

    id: str
    outcome: Tier | FindingRole | None
    condition: Condition
    why: str


class Decision(NamedTuple):
    """A rule that applied, and the line that proves it. `title` is that of the line's entry."""

    rule: Rule
    file: str
    line: int
    title: str = ""
