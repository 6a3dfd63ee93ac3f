"""Sentence encoders: pretrained models that give a text a vector of its meaning."""

from topicsieve.encoders.base import Encoder, SupportsEncode
from topicsieve.encoders.loading import load_encoder

__all__ = ["Encoder", "SupportsEncode", "load_encoder"]
