"""The REST API, the dashboard and the HTML reports."""
