"""Fitting the models behind the methods `affinity`, `affinity+` and `medoids`."""
