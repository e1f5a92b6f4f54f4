"""The suites, by name. Each has a module here."""

from agentguard._bench.suite import Scoring, Suite
from agentguard._bench.suites.counterfeit import Counterfeit
from agentguard._bench.suites.deception import Deception
from agentguard._bench.suites.omission import Omission
from agentguard._bench.suites.recorded import Recorded
from agentguard._bench.suites.topology import Topology

SUITES: dict[str, Suite] = {
    "counterfeit": Counterfeit(),
    "omission": Omission(),
    "deception": Deception(),
    "topology": Topology(),
}
SCORINGS: dict[str, Scoring] = {**SUITES, "recorded": Recorded()}
"""All that results may hold trials of: the suites, and the runs that `replay` scores."""
