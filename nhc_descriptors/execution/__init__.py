"""Where jobs run and are kept: the store, the workers, Dask and outside programs. It knows no chemistry."""
