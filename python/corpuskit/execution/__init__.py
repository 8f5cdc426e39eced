"""Runs a job locally, in shards or on a Dask cluster."""
