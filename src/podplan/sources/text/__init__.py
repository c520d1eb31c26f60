"""Rebuilds nodes and pods from what kubectl prints for people, and says what that text cannot show."""

from podplan.sources.text.merging import merge_partial
from podplan.sources.text.reading import looks_like_kubectl_text, read_kubectl_text

__all__ = ["looks_like_kubectl_text", "merge_partial", "read_kubectl_text"]
