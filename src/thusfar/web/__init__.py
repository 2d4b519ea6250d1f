"""The desk in a browser: a JSON API, and pages that read the same desk and change it through that API."""
