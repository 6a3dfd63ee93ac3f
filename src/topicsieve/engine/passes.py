"""Forwards to the module that now holds these names."""

from topicsieve.engine.e_step import Block, DocumentSum, ThetaTerm, run_blocks
from topicsieve.engine.e_step import EStepPlan as Plan
from topicsieve.engine.e_step import EStepTotals as Totals

__all__ = ["Block", "DocumentSum", "Plan", "ThetaTerm", "Totals", "run_blocks"]
