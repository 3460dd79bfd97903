"""Tangles of control flow and assignment do what they do in CRuby, in the same order."""

import random_programs


def test_random_methods_behave_as_in_cruby(real_ruby):
    compared, differences = random_programs.compare(real_ruby("4.0"), seed=1, count=300)
    assert differences == []
    assert compared > 280
