"""Salience-biased affinity propagation (Kedzie, McKeown and Diaz), its future work, and its baseline."""

from thusfar.methods.affinity.methods import Affinity, AffinityPlus, Medoids

__all__ = ["Affinity", "AffinityPlus", "Medoids"]
