"""What our GFN1-xTB and GFN2-xTB kernels share."""
