"""The timestamped graph of Lin et al., "NUS at DUC 2007: Using Evolutionary Models of Text"."""

from thusfar.methods.tsg.method import TimestampedGraph
from thusfar.methods.tsg.settings import PRESETS, GraphSettings

__all__ = ["PRESETS", "GraphSettings", "TimestampedGraph"]
