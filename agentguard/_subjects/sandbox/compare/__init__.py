"""Packages or tools that offer to do one job: each is vetted, read and tried under one contract."""
