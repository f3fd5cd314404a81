"""Measuring Citewell on a set of questions with known evidence, stage by stage."""
