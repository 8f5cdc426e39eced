"""The `audit` workflow, from a corpus to a report."""
