"""Does the work in a folder meet its contract?"""
