"""Times Braze beside its peers on real models. `python -m bench --help` says how."""
