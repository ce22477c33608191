"""From fold records to tables and figures. Nothing here fits a model to a cohort."""
