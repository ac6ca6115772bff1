"""Species, atom roles, and building and checking their geometries."""
