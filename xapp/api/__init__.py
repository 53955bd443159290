"""The REST API, its access rules, the dashboard and the HTML reports."""
