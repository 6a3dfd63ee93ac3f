"""An analyst's job on one model and its documents: tables, curation, the report, saving."""
