"""Does a skill still work on its own cases, and if not, which layer is at fault?"""
