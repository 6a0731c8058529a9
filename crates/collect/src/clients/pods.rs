//! Which Kubernetes pod a mount's traffic belongs to. The names come from the kubelet's log
//! directories, `/var/log/pods/NAMESPACE_NAME_UID`, so the API server is never asked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::mount::{Pod, pod};

/// A shared mount's label names this many of its pods.
const MAX_NAMED: usize = 3;
const SHARED: &str = "(shared)";

/// The namespace and name of each pod, by uid.
#[derive(Debug, Default)]
pub(crate) struct PodNames(BTreeMap<String, (String, String)>);

impl PodNames {
    /// Takes the listing of `/var/log/pods`, and forgets the pods that are not among `uids`.
    pub fn learn(&mut self, listing: &str, uids: &BTreeSet<String>) {
        // Neither a namespace nor a name may have an underscore.
        for line in listing.lines() {
            if let [namespace, name, uid] = Vec::from_iter(line.trim().split('_'))[..] {
                self.0
                    .insert(uid.to_owned(), (namespace.to_owned(), name.to_owned()));
            }
        }
        self.0.retain(|uid, _| uids.contains(uid));
    }

    pub fn knows(&self, uid: &str) -> bool {
        self.0.contains_key(uid)
    }

    /// The owner of a mount that is seen at these paths. `None` if no pod has it. Bind mounts
    /// share one set of counters, so several users are named together and never told apart.
    pub fn owner(&self, points: &[String]) -> Option<Pod> {
        let uids = BTreeSet::from_iter(points.iter().filter_map(|it| pod(it)));
        // A CSI driver stages a volume at such a path only to bind it into pods.
        let is_of_node = |it: &String| pod(it).is_none() && !it.ends_with("/globalmount");
        let has_node = points.iter().any(is_of_node);
        let label = |uid: &&str| match self.0.get(*uid) {
            Some((namespace, name)) => format!("{namespace}/{name}"),
            None => (*uid).to_owned(),
        };
        let mut users = Vec::from_iter(uids.iter().map(label));
        users.sort();
        users.first()?;
        let namespaces = BTreeSet::from_iter(
            uids.iter()
                .map(|uid| self.0.get(*uid).map(|it| it.0.as_str())),
        );
        let namespace = match Vec::from_iter(namespaces)[..] {
            [only] if !has_node => only,
            _ => Some(SHARED),
        };
        let name = match &users[..] {
            [only] if !has_node => only.clone(),
            _ => {
                let more = users.drain(MAX_NAMED.min(users.len())..).count();
                users.extend((more > 0).then(|| format!("{more} more")));
                users.extend(has_node.then(|| "the node".to_owned()));
                format!("(shared: {})", users.join(", "))
            }
        };
        Some(Pod {
            name: name.into(),
            namespace: namespace.map(Arc::from),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAGED: &str =
        "/var/lib/kubelet/plugins/kubernetes.io/csi/lustre.csi.storage.gke.io/0a/globalmount";

    fn owner(points: &[&str]) -> Option<String> {
        let mut names = PodNames::default();
        let uids = ["1", "2", "3"].map(String::from).into();
        names.learn("ml_train-0_1\nml_train-1_2\nweb_api_3\nlost+found\n", &uids);
        let point = |it: &&str| match it.starts_with('/') {
            true => (*it).to_owned(),
            false => format!("/var/lib/kubelet/pods/{it}/volumes/kubernetes.io~csi/pv/mount"),
        };
        let pod = names.owner(&Vec::from_iter(points.iter().map(point)))?;
        Some(format!(
            "{} in {}",
            pod.name,
            pod.namespace.as_deref().unwrap_or("?")
        ))
    }

    #[test]
    fn a_pod_is_charged_only_for_a_mount_that_nobody_else_has() {
        for (points, expected) in [
            (&["1"][..], "ml/train-0 in ml"),
            (&["9"], "9 in ?"),
            (&[STAGED, "3"], "web/api in web"),
            (
                &[STAGED, "1", "2"],
                "(shared: ml/train-0, ml/train-1) in ml",
            ),
            (
                &[STAGED, "1", "3"],
                "(shared: ml/train-0, web/api) in (shared)",
            ),
            (
                &["/mnt/fs", "1"],
                "(shared: ml/train-0, the node) in (shared)",
            ),
        ] {
            assert_eq!(owner(points).as_deref(), Some(expected));
        }
        assert_eq!(owner(&["/mnt/fs"]), None);
    }
}
