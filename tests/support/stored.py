"""What a store holds."""

from store.uses import matching, oldest_first


def find_uses(store, session=None):
    return oldest_first(store, *matching(session=session))
