"""GFN2-xTB in process, through tblite."""
