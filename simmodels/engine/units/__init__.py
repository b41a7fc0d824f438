"""Resources and stocks, and the claims that jobs, repairs and users' processes make on them.

Start with `claims.py`. A `Claim` asks for units of several pools at once, and the one `Allocator`
grants all claims in one order. SimPy's own resources cannot do that. `Resource` and `Stock` are the
pools, and a `Supply` is what one step takes, needs and gives.
"""
