"""Forwards to the module that now holds these names."""

from topicsieve.kernels.em import LANE_CELLS, count_main_topics, update_documents

__all__ = ["LANE_CELLS", "count_main_topics", "update_documents"]
