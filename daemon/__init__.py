"""The worker, the watcher, examining, news and its delivery, and the service that runs them."""
