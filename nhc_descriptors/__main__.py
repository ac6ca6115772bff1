"""``python -m nhc_descriptors`` is the ``nhc`` command."""

from nhc_descriptors.cli.app import main

main()
