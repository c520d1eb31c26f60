"""What a VPA makes of one container's requests and limits."""

from msgspec.structs import replace

from podplan.objects.pod import Container, ResourceRequirements
from podplan.objects.quantity import amounts, format_amount
from podplan.objects.scalers import ContainerPolicy, VerticalPodAutoscaler


def resized(container: Container, autoscaler: VerticalPodAutoscaler) -> Container:
    """A policy that names the container takes the place of the one for `*`; the two are not merged."""
    policies = {each.container_name: each for each in autoscaler.spec.resource_policy.container_policies}
    policy = policies.get(container.name) or policies.get("*") or ContainerPolicy()
    recommendations = autoscaler.status.recommendation.container_recommendations
    target = next((each.target for each in recommendations if each.container_name == container.name), {})
    if policy.mode == "Off" or not target:
        return container
    requests, limits = dict(container.resources.requests), dict(container.resources.limits)
    asked, allowed = amounts(limits | requests), amounts(limits)
    least, most = amounts(policy.min_allowed), amounts(policy.max_allowed)
    for resource, recommended in amounts(target).items():
        request = max(recommended, least.get(resource, 0))
        request = min(request, most.get(resource) or request)
        limit = allowed.get(resource)
        if limit and policy.controlled_values == "RequestsOnly":
            request = min(request, limit)
        if resource not in policy.controlled_resources or request == asked.get(resource):
            continue
        requests[resource] = format_amount(resource, request)
        if limit and policy.controlled_values != "RequestsOnly":
            limits[resource] = format_amount(resource, limit * request // (asked[resource] or limit))
    return replace(container, resources=ResourceRequirements(requests, limits))
