//! What every node asks of Kubernetes.

use crate::features::draft::Draft;

pub fn add(
    Draft {
        machine,
        kubernetes,
        ..
    }: &mut Draft,
) {
    for (key, value) in &machine.labels {
        kubernetes.labels.push((key.to_string(), value.to_string()));
    }
    kubernetes.taints.clone_from(&machine.taints);
    kubernetes
        .kubelet_args
        .push(format!("max-pods={}", machine.max_pods()));
    kubernetes
        .kubelet_args
        .extend_from_slice(&machine.profile.kubelet_args);
    // Without it, KubeVirt's disk imports cannot open their volumes.
    kubernetes.devices_belong_to_pod_user = machine.host.has_kubevirt();
}
