"""Models of yields from any table of descriptors."""
