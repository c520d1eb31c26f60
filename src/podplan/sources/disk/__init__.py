"""Reads and writes files as bytes.

A path may be a file, a folder, an archive or stdin. `opening` makes `Blob`s of them all, `sniffing` passes over logs
and binary files, and `syntax` parses the rest. `saving` is the one place that writes a file.
"""
