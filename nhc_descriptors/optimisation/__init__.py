"""The one optimisation loop, and the internal coordinates that it steps in."""
