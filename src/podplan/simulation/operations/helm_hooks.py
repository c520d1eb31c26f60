"""Applies a rendered chart as Helm does: its pre hooks one by one, the release itself, and then its other hooks.

Upstream: helm/helm, pkg/action/hooks.go.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence

from podplan.cluster.live_pod import LivePod
from podplan.objects.helm import hook_events, hook_order, is_awaited, is_idle_hook
from podplan.objects.meta import KubeObject
from podplan.objects.phrases import agreeing, listed, named
from podplan.simulation.clock import Lane
from podplan.simulation.engine.actor import Actor
from podplan.simulation.world import World

Objects = tuple[KubeObject, ...]


def without_idle_hooks(manifests: Sequence[KubeObject], notes: list[str]) -> list[KubeObject]:
    """Return what an install or an upgrade creates. The rest is named in `notes`."""
    if idle := [named(obj.ref) for obj in manifests if is_idle_hook(obj.metadata.annotations)]:
        verb, them = agreeing(len(idle), "is", "are"), agreeing(len(idle), "this hook", "these hooks")
        notes.append(f"{listed(idle)} {verb} not applied: Helm does not run {them} on install or upgrade.")
    return [obj for obj in manifests if not is_idle_hook(obj.metadata.annotations)]


def apply_with_hooks(objects: Objects, world: World, apply: Callable[[Objects], None]) -> None:
    """Have `apply` create the objects: all at once if there is no hook among them."""
    hooks = sorted(filter(hook_events, objects), key=hook_order)
    if not hooks:
        apply(objects)
        return
    release = tuple(obj for obj in objects if not hook_events(obj))
    first = "pre-upgrade" if any(obj.ref in world.owners.controllers for obj in release) else "pre-install"
    before = [(hook,) for hook in hooks if first in hook_events(hook)]
    after = [(hook,) for hook in hooks if first not in hook_events(hook)]
    _Release(world, [*before, release, *after], apply).proceed()


class _Release(Actor):
    """A hook's Job or Pod finishes once it has started. Until then nothing more is applied."""

    def __init__(self, world: World, batches: Sequence[Objects], apply: Callable[[Objects], None]) -> None:
        self._world = world
        self._batches = deque(batches)
        self._apply = apply
        # The ref of the hook that it waits for.
        self._awaited = ""
        world.add_actor(self)

    @property
    def unfinished(self) -> bool:
        return True

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        pod = new or old
        if pod and self._awaited and self._world.owners.workload_of(pod) == self._awaited and self._has_run():
            self._world.clock.soon(Lane.CLIENT, self._finish, self._awaited)

    def fingerprint(self) -> Hashable:
        return self._awaited, len(self._batches)

    def proceed(self) -> None:
        world = self._world
        while self._batches:
            batch = self._batches.popleft()
            hook = next((obj.ref for obj in batch if hook_events(obj) and is_awaited(obj)), "")
            if hook:
                world.note_assumption("A Helm hook's Job or Pod is made anew, and succeeds as soon as it has started.")
                self._remove(hook)
                world.owners.forget(hook)
            self._apply(batch)
            self._awaited = hook
            if not self._has_run():
                return
        self._awaited = ""
        world.retire(self)

    def _has_run(self) -> bool:
        owners = self._world.owners
        pods = owners.pods_of(self._awaited, self._world.state) if self._awaited else []
        return all(pod.ready for pod in pods) and len(pods) >= owners.replicas_of(self._awaited)

    def _finish(self, hook: str) -> None:
        if hook == self._awaited:
            self._awaited = ""
            self._remove(hook)
            self.proceed()

    def _remove(self, hook: str) -> None:
        world = self._world
        if controller := world.owners.get(hook):
            controller.replicas = 0
        world.allow_downtime(hook, True)
        for pod in world.owners.pods_of(hook, world.state):
            world.remove_pod(pod)
