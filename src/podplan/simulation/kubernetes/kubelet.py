"""Starts and stops pods. Each takes its typical time, or now and then less or more, but never less than it states."""

from collections.abc import Callable

from msgspec.structs import replace

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.choices import Chance
from podplan.cluster.live_pod import LivePod
from podplan.objects.times import parse_time
from podplan.simulation.clock import Lane
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.kubernetes.pod_holds import note_finalizers, note_gates
from podplan.simulation.kubernetes.startup import OBSERVED_STARTUP, observed_startup

# The fractions of the typical time at which a pod may be done, and the odds of being done then or later.
# The choice is made at each of these moments, and only if anything could still turn on it.
_EARLY, _LATE = 0.75, 1.5
_ODDS_EARLY = (0.03, 0.97)
_ODDS_ON_TIME = (0.96, 0.04)
# Seconds between looks at a volume that is attached to another node.
_ATTACH_RETRY = 5.0
# Takes the id of a pod.
_Step = Callable[[int], None]


class Kubelet:
    def __init__(self, api: ApiServer) -> None:
        self._api = api
        # The pods that have had to wait for a volume on another node.
        self.kept_waiting: dict[int, None] = {}
        # The part of each started pod's start-up that varies. It follows from the pod, so no fingerprint needs it.
        self._varying: dict[int, float] = {}

    def resume(self) -> None:
        """A pod that is overdue in Terminating stays, and one that has long been unready stays so."""
        api, start = self._api, self._api.start
        unsettled = (pod for pod in start.state.all_pods() if pod.node and (pod.terminating or not pod.ready))
        for pod in start.memo.once("unsettled pods", lambda: list(unsettled)):
            deadline = pod.found and pod.found.metadata.deletion_timestamp
            if deadline and parse_time(deadline) >= start.now:
                self.stop(pod, None)
            elif not pod.terminating and (not pod.is_broken(start.now) or attached_elsewhere(pod, start.state)):
                whole = max(pod.template.least_startup, observed_startup(api.owners.workload_of(pod), start) or 0)
                left = whole - (start.now - (pod.started or start.now))
                api.clock.after(max(api.timing.pod_startup, left), Lane.KUBELET, self._turn_ready, pod.id)

    def start(self, pod: LivePod) -> None:
        api, (longer, typical) = self._api, self._startup(pod)
        self._varying[pod.id] = typical
        if api.clock.has_work(Lane.CONTROLLER) or api.timing_matters():
            api.clock.after(longer + typical * _EARLY, Lane.KUBELET, self._start_early, pod.id)
        else:
            api.clock.after(longer + typical, Lane.KUBELET, self._turn_ready, pod.id)

    def stop(self, pod: LivePod, grace: float | None) -> None:
        api = self._api
        grace = pod.template.spec.termination_grace_period_seconds if grace is None else grace
        note_finalizers(pod, api)
        typical = api.timing.pod_shutdown
        longer = max(0.0, self._sleep_left(pod) - typical * _EARLY)
        if grace <= longer + typical * _LATE:
            api.clock.after(min(grace, longer + typical), Lane.KUBELET, self._finish, pod.id)
        else:
            api.clock.after(longer + typical * _EARLY, Lane.KUBELET, self._stop_early, pod.id)

    def _startup(self, pod: LivePod) -> tuple[float, float]:
        """Return the seconds that its start surely takes, and the typical seconds after those, which vary."""
        api, least = self._api, pod.template.least_startup
        typical = whole = api.timing.pod_startup
        if observed := observed_startup(api.owners.workload_of(pod), api.start):
            api.assumptions[OBSERVED_STARTUP] = None
            whole, typical = observed, max(1.0, min(observed, (observed - least) / (1 - _EARLY)))
        # The probes' delays put all three moments off, so that the earliest is not before them.
        return max(0.0, whole - typical, least - typical * _EARLY), typical

    def _sleep_left(self, pod: LivePod) -> float:
        """A pod that was Terminating when it was read has done some of its preStop sleep."""
        deleted_at = pod.deletion_deadline - pod.template.spec.termination_grace_period_seconds
        return pod.template.least_shutdown - max(0.0, round(self._api.clock.now - deleted_at, 3))

    def _start_early(self, pod_id: int) -> None:
        typical = self._varying[pod_id]
        if self._api.timing_matters():
            self._now_or_later(Chance.STARTUP, _ODDS_EARLY, self._turn_ready, self._start_on_time, typical, pod_id)
        else:
            self._api.clock.after(typical * (1 - _EARLY), Lane.KUBELET, self._turn_ready, pod_id)

    def _start_on_time(self, pod_id: int) -> None:
        typical = self._varying[pod_id]
        self._now_or_later(Chance.STARTUP, _ODDS_ON_TIME, self._turn_ready, self._turn_ready, typical, pod_id)

    def _stop_early(self, pod_id: int) -> None:
        typical = self._api.timing.pod_shutdown
        self._now_or_later(Chance.SHUTDOWN, _ODDS_EARLY, self._finish, self._stop_on_time, typical, pod_id)

    def _stop_on_time(self, pod_id: int) -> None:
        typical = self._api.timing.pod_shutdown
        self._now_or_later(Chance.SHUTDOWN, _ODDS_ON_TIME, self._finish, self._finish, typical, pod_id)

    def _now_or_later(
        self, chance: Chance, odds: tuple[float, float], now: _Step, later: _Step, typical: float, pod_id: int
    ) -> None:
        api, early = self._api, odds is _ODDS_EARLY
        if api.choices.pick(chance, 2, odds) if typical and api.timing_matters() else early:
            api.clock.after(typical * (1 - _EARLY if early else _LATE - 1), Lane.KUBELET, later, pod_id)
        else:
            now(pod_id)

    def _turn_ready(self, pod_id: int) -> None:
        api = self._api
        pod = api.state.pods[pod_id]
        if pod is None or pod.terminating or pod.ready or pod.node in api.dead:
            return
        if pod.template.pvc_names and self._waits_for_volume(pod):
            return
        controller = api.owners.controllers.get(pod.owner)
        if controller is None or not controller.fails(pod):
            note_gates(pod, api)
            api.record("Ready", pod.ref, pod.node)
            api.update_pod(pod, replace(pod, ready=True, ready_since=api.clock.now))

    def _waits_for_volume(self, pod: LivePod) -> bool:
        api = self._api
        held = attached_elsewhere(pod, api.state)
        if held is None:
            return False
        if pod.id not in self.kept_waiting:
            self.kept_waiting[pod.id] = None
            api.record("FailedAttachVolume", pod.ref, pod.node, claim=held.claim, holder=held.holder.node)
        api.clock.poll(_ATTACH_RETRY, Lane.KUBELET, self._turn_ready, pod.id)
        return True

    def _finish(self, pod_id: int) -> None:
        pod = self._api.state.pods[pod_id]
        if pod is not None and pod.node not in self._api.dead:
            self._api.remove_pod(pod)
