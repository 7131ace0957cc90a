"""The HTTP API and the review page, over the same Client and options as the command line."""
