"""The paper's protocol as jobs for TURBOMOLE and COSMOtherm."""
