"""Vet, install, compare and lock packages, and serve them as an index: gather, decide, act."""

from agentguard._packages.installing import install
from agentguard._packages.vetting import Package, Vetting, vet
from agentguard._supply.evidence import Request
from agentguard._supply.shelf import InstallError

__all__ = ["InstallError", "Package", "Request", "Vetting", "install", "vet"]
