"""Scores for any topics x words matrix: a fitted model's, another library's, or a running fit's."""

from topicsieve.scores.base import Score
from topicsieve.scores.capacity import Capacities, capacities, document_imbalance, token_imbalance
from topicsieve.scores.coherence import c_v, npmi, umass
from topicsieve.scores.completion import perplexity, split_tokens
from topicsieve.scores.distinctness import (
    diversity,
    kernel_contrast,
    kernel_purity,
    kernel_size,
    sparsity,
)

__all__ = [
    "Capacities",
    "Score",
    "c_v",
    "capacities",
    "diversity",
    "document_imbalance",
    "kernel_contrast",
    "kernel_purity",
    "kernel_size",
    "npmi",
    "perplexity",
    "sparsity",
    "split_tokens",
    "token_imbalance",
    "umass",
]
