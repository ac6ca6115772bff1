"""Intrinsic and natural atomic charges, for engines and parsers alike."""
