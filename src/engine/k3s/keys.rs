//! The keys of k3s's config.yaml. A server skips a key that it does not know and an agent exits, so
//! both are checked here.

use serde_json::Value;

use super::Flavour;
use crate::base::findings::{Refusal, nearest, unless_secret};
use crate::base::yaml::{self, Map, Report};
use crate::cluster::logins;
use crate::config::k3s::items_of;
use crate::config::{LabelKey, LabelValue, Role, Taint};

const NOT_OPTIONAL: &str = "remove it: Cozystack needs the value that cozybake sets";
const SECRETS: &str = "remove it: tokens come from the secrets file";
const FOUNDING: &str = "remove it: each node decides at boot whether to found or join, on etcd";

/// Keys that cozybake sets or relies on, each with its remedy.
const OWNED: [(&str, &str); 29] = [
    ("advertise-address", "set the node's `ip`"),
    ("agent-token", SECRETS),
    ("agent-token-file", SECRETS),
    ("apiserver-port", "set `api.port`"),
    ("cluster-cidr", "set `network.pod_cidr`"),
    ("cluster-domain", NOT_OPTIONAL),
    ("cluster-init", FOUNDING),
    ("cluster-reset", FOUNDING),
    ("cluster-reset-restore-path", FOUNDING),
    ("cni", NOT_OPTIONAL),
    ("data-dir", "mount the disk at /var/lib/rancher instead"),
    ("datastore-endpoint", FOUNDING),
    ("disable-agent", NOT_OPTIONAL),
    ("disable-apiserver", NOT_OPTIONAL),
    ("disable-etcd", FOUNDING),
    ("disable-kube-proxy", NOT_OPTIONAL),
    ("disable-network-policy", NOT_OPTIONAL),
    ("flannel-backend", NOT_OPTIONAL),
    ("https-listen-port", "set `api.port`"),
    ("ingress-controller", NOT_OPTIONAL),
    ("lb-server-port", "set `api.port`"),
    ("node-ip", "set the node's `ip`"),
    ("node-name", "set the node's `name`"),
    ("server", FOUNDING),
    ("service-cidr", "set `network.service_cidr`"),
    ("supervisor-port", "set `api.port`"),
    ("token", SECRETS),
    ("token-file", SECRETS),
    (
        "with-node-id",
        "remove it: machines of an agent group get unique names",
    ),
];

const BOTH_ROLES: &str = "airgap-extra-registry alsologtostderr bind-address container-runtime-endpoint debug default-runtime \
    disable-apiserver-lb disable-default-registry-endpoint docker enable-pprof flannel-cni-conf flannel-conf flannel-iface \
    image-credential-provider-bin-dir image-credential-provider-config image-service-endpoint kube-proxy-arg kubelet-arg log \
    node-external-dns node-external-ip node-internal-dns node-label node-taint nonroot-devices pause-image prefer-bundled-bin \
    private-registry protect-kernel-defaults resolv-conf rootless selinux snapshotter v vmodule vpn-auth vpn-auth-file";

/// Servers compare these when they join, and exit if they differ.
const SAME_ON_ALL_SERVERS: &str = "cluster-dns disable disable-cloud-controller disable-helm-controller egress-selector-mode \
    embedded-registry flannel-external-ip flannel-ipv6-masq secrets-encryption secrets-encryption-provider supervisor-metrics";

/// Beside those above.
const SERVERS_ONLY: &str = "advertise-port apiserver-bind-address datastore-cafile \
    datastore-certfile datastore-keyfile default-local-storage-path disable-controller-manager disable-scheduler helm-job-image \
    kube-apiserver-arg kube-cloud-controller-manager-arg kube-controller-manager-arg kube-scheduler-arg service-node-port-range \
    servicelb-namespace system-default-registry tls-san tls-san-security write-kubeconfig \
    write-kubeconfig-group write-kubeconfig-mode etcd-arg etcd-disable-snapshots etcd-expose-metrics etcd-s3 \
    etcd-s3-access-key etcd-s3-bucket etcd-s3-bucket-lookup-type etcd-s3-config-secret etcd-s3-endpoint etcd-s3-endpoint-ca \
    etcd-s3-folder etcd-s3-insecure etcd-s3-proxy etcd-s3-region etcd-s3-retention etcd-s3-secret-key etcd-s3-session-token \
    etcd-s3-skip-ssl-verify etcd-s3-timeout etcd-snapshot-compress etcd-snapshot-dir etcd-snapshot-name \
    etcd-snapshot-reconcile-interval etcd-snapshot-retention etcd-snapshot-schedule-cron";

/// These concern Flannel and kube-proxy, which are off.
const REPLACED: &str = "flannel-cni-conf flannel-conf flannel-external-ip flannel-iface flannel-ipv6-masq kube-proxy-arg";
const CREDENTIALS: &str = "etcd-s3-access-key etcd-s3-secret-key etcd-s3-session-token";

fn is_among(names: &str, key: &str) -> bool {
    names.split(' ').any(|name| name == key)
}

/// Without the `+` that means "append" to k3s, and with a list wherever a key can be repeated.
pub(super) fn normalised(config: &Map) -> Map {
    let mut plain = Map::new();
    for (key, value) in config.iter().filter(|(_, value)| !value.is_null()) {
        let is_list = key.ends_with('+')
            || config.contains_key(&format!("{key}+"))
            || key.ends_with("-arg")
            || is_among("disable tls-san node-label node-taint", key);
        let value = if is_list && !value.is_array() {
            Value::Array(vec![value.clone()])
        } else {
            value.clone()
        };
        yaml::merge(
            &mut plain,
            &Map::from_iter([(key.trim_end_matches('+').to_owned(), value)]),
        );
    }
    plain
}

pub(super) fn check(
    config: &Map,
    at: &str,
    flavour: &Flavour,
    role: Role,
    is_for_one_node: bool,
    report: &mut Report,
) {
    let name = flavour.name;
    for (written, value) in config {
        let (key, at) = (written.trim_end_matches('+'), format!("{at}.{written}"));
        let is_shared = is_among(SAME_ON_ALL_SERVERS, key);
        let is_for_servers = is_shared || is_among(SERVERS_ONLY, key);
        if let Some((_, remedy)) = OWNED.iter().find(|(owned, _)| *owned == key) {
            report.error(&at, format!("cozybake owns the {name} key `{key}`"), remedy);
        } else if is_among(flavour.dropped_keys, key) {
            report.error(&at, format!("`{key}` is a key of k3s only"), "remove it");
        } else if is_for_servers && role == Role::Agent {
            report.error(
                &at,
                format!("`{key}` is for servers only, and an agent would exit"),
                format!("move it to `{name}.server_config`"),
            );
        } else if is_shared && is_for_one_node {
            report.error(
                &at,
                format!("`{key}` must be the same on every server"),
                format!("move it to `{name}.server_config` at the top of the file"),
            );
        } else if !is_for_servers && !is_among(BOTH_ROLES, key) && !is_among(flavour.more_keys, key)
        {
            check_unknown(key, &at, flavour, report);
        }
        if is_among(REPLACED, key) {
            let message = format!("`{key}` has no effect, as Cozystack brings its own network");
            report.warn(&at, message, "remove it");
        }
        for item in items_of(value) {
            report.accept(&at, check_item(key, item, name));
            if let Some(text) = item.as_str().filter(|_| is_among(CREDENTIALS, key)) {
                logins::check_expanded(text, &at, "this value", report);
            }
        }
    }
}

/// A near miss is a typo. Anything else may be newer than this list.
fn check_unknown(key: &str, at: &str, flavour: &Flavour, report: &mut Report) {
    let listed = [
        BOTH_ROLES,
        SAME_ON_ALL_SERVERS,
        SERVERS_ONLY,
        flavour.more_keys,
    ]
    .into_iter()
    .flat_map(|names| names.split(' '));
    let known: Vec<_> = listed.chain(OWNED.map(|(key, _)| key)).collect();
    let message = format!(
        "{} is not a {} key that cozybake knows",
        unless_secret(key),
        flavour.name
    );
    match nearest(key, &known) {
        Some(near) => report.error(at, message, format!("did you mean `{near}`?")),
        None => report.warn(
            at,
            message,
            format!(
                "it is passed on as it is; check it against `{} server --help`",
                flavour.name
            ),
        ),
    }
}

fn check_item(key: &str, item: &Value, engine: &str) -> Result<(), Refusal> {
    let text = item.as_str().unwrap_or_default().trim_start_matches('-');
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    match key {
        _ if item.is_object() || item.is_array() => Err(Refusal::new(
            format!("{engine} takes a value or a list of values here"),
            "write list items as `name=value`",
        )),
        "node-label" => name
            .parse::<LabelKey>()
            .and(value.parse::<LabelValue>())
            .map(drop),
        "node-taint" => text.parse::<Taint>().map(drop),
        "kubelet-arg" if name == "max-pods" => Err(Refusal::new(
            "cozybake owns the kubelet's `max-pods`",
            format!("set `{engine}.max_pods`"),
        )),
        "kubelet-arg" if is_among("cluster-domain hostname-override node-ip", name) => {
            Err(Refusal::new(
                format!("cozybake owns the kubelet's `{name}`"),
                NOT_OPTIONAL,
            ))
        }
        "kube-apiserver-arg"
            if is_among(
                "advertise-address secure-port service-cluster-ip-range",
                name,
            ) =>
        {
            let hint = "set the node's `ip`, `api.port` or `network.service_cidr`";
            Err(Refusal::new(
                format!("cozybake owns the API server's `{name}`"),
                hint,
            ))
        }
        _ => Ok(()),
    }
}

/// The key and name of an argument that both give. The later one would win, and so undo ours.
pub(super) fn repeated_argument(ours: &Map, theirs: &Map) -> Option<(String, String)> {
    fn names(list: Option<&Value>) -> impl Iterator<Item = &str> {
        let arguments = list
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        arguments.filter_map(|argument| argument.trim_start_matches('-').split('=').next())
    }
    theirs
        .iter()
        .filter(|(key, _)| key.ends_with("-arg"))
        .find_map(|(key, list)| {
            let name =
                names(Some(list)).find(|name| names(ours.get(key)).any(|own| own == *name))?;
            Some((key.clone(), name.to_owned()))
        })
}
