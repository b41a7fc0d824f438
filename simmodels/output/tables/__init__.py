"""Results as tables of text, which the terminal, the report and the workbook lay out."""
