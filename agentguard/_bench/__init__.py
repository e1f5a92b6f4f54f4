"""Measure the guard offline.

A `Suite` makes a `Setup` for each case, the runner plays each with each agent under each arm on a `Stage`, the suite's
oracles turn what happened into a `Trial`, and `Results` scores the trials. Only `stage` imports LangChain.
"""
