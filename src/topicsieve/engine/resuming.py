"""Forwards to the module that now holds these names."""

from topicsieve.engine.checkpoints import Checkpoint
from topicsieve.engine.checkpoints import CheckpointContents as SavedPass
from topicsieve.engine.checkpoints import ResumeState as Progress
from topicsieve.engine.checkpoints import learned_attributes as memory_of

__all__ = ["Checkpoint", "Progress", "SavedPass", "memory_of"]
