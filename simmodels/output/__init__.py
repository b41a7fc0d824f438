"""Results as tables, files, charts and reports. Nothing is estimated here."""
