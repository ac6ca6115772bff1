"""A workflow: its settings, the engines that they name, and the versions of what those need."""
