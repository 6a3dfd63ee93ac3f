"""The rate of false alarms at which documents are flagged as fitting no topic."""

# The share of ordinary new documents that are flagged. A higher one also catches more outliers.
FALSE_ALARMS = 0.03
