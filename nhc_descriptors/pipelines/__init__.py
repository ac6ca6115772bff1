"""The three ways to a study: computing it, collecting it from outputs, and the protocol of the paper."""
