"""Collects what a user has chosen to ignore."""

import os
from collections.abc import Sequence

from podplan.api.cluster import Cluster
from podplan.api.loading import Paths
from podplan.diagnosis.ignoring import Waiver, annotated_waivers, read_waivers
from podplan.objects.meta import KubeObject


def waivers_for(cluster: Cluster, files: Paths, applied_later: Sequence[KubeObject] = ()) -> list[Waiver]:
    manifests = [*(cluster._manifests.objects if cluster._manifests else ()), *applied_later]
    paths = [files] if isinstance(files, str | os.PathLike) else files
    return annotated_waivers(cluster._start.facts.inventory, manifests) + read_waivers(paths)
