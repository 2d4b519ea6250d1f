"""Sentence salience after Kedzie, McKeown and Diaz, "Summarizing Disasters Over Time"."""
