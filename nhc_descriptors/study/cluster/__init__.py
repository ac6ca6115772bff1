"""Running a study's jobs on a Dask cluster, which is imported with these modules."""
