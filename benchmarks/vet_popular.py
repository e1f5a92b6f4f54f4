"""How many widely used packages the default policy allows, each with its closure, from the configured index.

Usage: python benchmarks/vet_popular.py ADVISORY_FOLDER
"""

import sys
import time

from agentguard._guard.builtin import load
from agentguard._subjects.packages.evidence.model import InstallRequest
from agentguard._subjects.packages.vetting import vet

NAMES = """
numpy pandas boto3 django fastapi setuptools pytest-cov requests flask sqlalchemy pydantic httpx scipy
matplotlib pillow cryptography pyyaml click rich celery aiohttp scikit-learn openai langchain-core ipython
"""


def main(folder: str) -> None:
    policy = load()
    policy = policy.model_copy(update={"packages": policy.packages.model_copy(update={"advisories": folder})})
    allowed, releases, names = 0, set(), NAMES.split()
    for name in names:
        began = time.monotonic()
        vetting = vet(InstallRequest(requirements=(name,)), policy)
        allowed += not vetting.held
        releases |= {release.name for release in vetting.closure.releases}
        print(
            f"{vetting.verdict:<14}{name:<16}{len(vetting.packages):>3} packages {time.monotonic() - began:5.1f} s"
        )
        for finding in vetting.findings:
            if finding.verdict != "allow" or finding.check == "package.older":
                print(f"{'':<14}{finding.message} [{finding.check}]")
    print(f"Allowed {allowed} of {len(names)}, with {len(releases)} different packages in their closures.")


if __name__ == "__main__":
    main(*sys.argv[1:])
