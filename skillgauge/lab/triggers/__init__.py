"""Is a skill loaded for the right requests, and only for those?"""
