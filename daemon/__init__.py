"""The worker, the watcher, the delivery of news, and the service that runs them."""
