"""Buildbot steps for bisect. They are registered as plugins: `from buildbot.plugins import steps`."""
from buildbot_bisect.fleet import BisectFleet, BisectProbe
from buildbot_bisect.single import Bisect, Track

__all__ = ["Bisect", "BisectFleet", "BisectProbe", "Track"]
