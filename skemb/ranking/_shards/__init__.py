"""An index that stays on the workers of a Dask cluster, in shards of consecutive documents."""
