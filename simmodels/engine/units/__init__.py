"""Resources and stocks, and the claims that jobs, repairs and users' processes make on them."""
