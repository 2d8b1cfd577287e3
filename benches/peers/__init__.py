"""Times soil-pq beside its peers."""
