"""GFN2-xTB in process: properties from our own kernel, and gradients from tblite."""
