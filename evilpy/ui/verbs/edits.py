"""Verbs that change a heap, and take changes back."""
