//! The parameters of the sick cluster's nodes.

use std::fmt::Write;

use super::{INSTANCE, Node, OUTAGE_S, TARGET_INODES, TARGET_KIB, Target};

type Params = Vec<(String, String)>;

/// As `lctl get_param`: the status is 2 if any pattern matches nothing.
pub fn get(node: &Node, patterns: &str) -> (String, i32) {
    let params = all(node);
    let (mut stdout, mut status) = (String::new(), 0);
    for pattern in patterns
        .split(' ')
        .filter_map(|word| glob::Pattern::new(word.trim_matches('\'')).ok())
    {
        let before = stdout.len();
        for (name, value) in params.iter().filter(|(name, _)| pattern.matches(name)) {
            let newline = if value.contains('\n') { "\n" } else { "" };
            let _ = writeln!(stdout, "{name}={newline}{}", value.trim_end());
        }
        // An empty queue matches, and prints nothing.
        if stdout.len() == before && !pattern.as_str().contains(".hsm.") {
            status = 2;
        }
    }
    (stdout, status)
}

fn all(node: &Node) -> Params {
    let mut params = Params::new();
    let mut devices = Vec::new();
    if node.is_client() {
        client(node, &mut params, &mut devices);
    }
    for target in Target::all().filter(|target| target.server() == node.name) {
        served(node, target, &mut params, &mut devices);
    }
    let devices = devices
        .iter()
        .enumerate()
        .map(|(index, device)| format!("{index:3} UP {device} uuid 4\n"));
    params.push(("devices".into(), devices.collect()));
    let clock = format!(
        "snapshot_time             {}.000000000 secs.nsecs\n",
        node.now
    );
    let general = [
        ("version", node.version()),
        ("health_check", "healthy"),
        ("jobid_var", "SLURM_JOB_ID"),
        ("jobid_name", "%j:%u:%H"),
        ("ldlm.services.ldlm_cbd.stats", &clock),
    ];
    params.extend(general.map(|(name, value)| (name.to_owned(), value.to_owned())));
    params
}

fn add(params: &mut Params, device: &str, values: &[(&str, &str)]) {
    params.extend(
        values
            .iter()
            .map(|(key, value)| (format!("{device}.{key}"), (*value).to_owned())),
    );
}

fn client(node: &Node, params: &mut Params, devices: &mut Vec<String>) {
    devices.push(format!("lov demo-clilov-{INSTANCE}"));
    let read_ahead = [
        ("statahead_max", "32"),
        ("max_read_ahead_mb", "1024"),
        ("max_read_ahead_per_file_mb", "256"),
    ];
    add(params, &format!("llite.demo-{INSTANCE}"), &read_ahead);
    for target in Target::all() {
        let kind = if target.is_ost { "osc" } else { "mdc" };
        let device = format!("{}-{kind}-{INSTANCE}", target.name());
        devices.push(format!("{kind} {device}"));
        let device = format!("{kind}.{device}");
        connection(node, target, &device, params);
        if target.is_ost {
            let dirty = if node.name == "n52" { "32" } else { "2000" };
            add(
                params,
                &device,
                &[
                    ("max_rpcs_in_flight", "64"),
                    ("max_pages_per_rpc", "1024"),
                    ("max_dirty_mb", dirty),
                ],
            );
        }
    }
}

fn connection(node: &Node, target: Target, device: &str, params: &mut Params) {
    let mut changes = vec![(90_000, "CONNECTING"), (90_000, "FULL")];
    if target.is_down() {
        changes.extend([
            (OUTAGE_S, "DISCONN"),
            (OUTAGE_S, "CONNECTING"),
            (20, "DISCONN"),
        ]);
    } else if node.name == "n17" && target.name() == "demo-MDT0001" {
        changes.extend([
            (75, "DISCONN"),
            (75, "CONNECTING"),
            (75, "EVICTED"),
            (75, "RECOVER"),
            (75, "FULL"),
        ]);
    }
    let state = changes.last().map_or("NEW", |&(_, state)| state);
    let history = changes
        .iter()
        .map(|(ago, state)| format!(" - [ {}, {state} ]\n", node.now.saturating_sub(*ago)));
    let history = format!(
        "current_state: {state}\nstate_history:\n{}",
        String::from_iter(history)
    );
    let import = format!(
        "import:\n    target: {}_UUID\n    state: {state}\n    connection:\n       current_connection: {}\n",
        target.name(),
        target.nid()
    );
    add(
        params,
        device,
        &[("import", &import), ("state", &history), ("active", "1")],
    );
}

fn served(node: &Node, target: Target, params: &mut Params, devices: &mut Vec<String>) {
    let (name, kind) = (
        target.name(),
        if target.is_ost { "obdfilter" } else { "mdt" },
    );
    devices.push(format!("{kind} {name}"));
    add(
        params,
        &format!("{kind}.{name}"),
        &[
            ("recovery_status", "status: INACTIVE"),
            ("job_cleanup_interval", "600"),
        ],
    );
    let [total, free, inodes, free_inodes] = [
        TARGET_KIB,
        TARGET_KIB - target.used_kib(),
        TARGET_INODES,
        TARGET_INODES / 10 * 7,
    ]
    .map(|figure| figure.to_string());
    let sizes = [
        ("kbytestotal", &*total),
        ("kbytesfree", &free),
        ("kbytesavail", &free),
        ("filestotal", &inodes),
        ("filesfree", &free_inodes),
    ];
    add(params, &format!("osd-ldiskfs.{name}"), &sizes);
    if target.is_ost {
        let import = "import:\n    target: MGS\n    state: FULL\n";
        return add(params, "mgc.MGC192.0.2.11@tcp", &[("import", import)]);
    }

    for ost in Target::all().filter(|ost| ost.is_ost) {
        let device = format!("osp.{}-osc-MDT{:04x}", ost.name(), target.index);
        connection(node, ost, &device, params);
        add(
            params,
            &device,
            &[
                ("prealloc_status", "0"),
                (
                    "max_create_count",
                    if ost.index == 7 { "0" } else { "20000" },
                ),
            ],
        );
    }
    add(
        params,
        &format!("mdt.{name}"),
        &[("hsm_control", "stopped")],
    );
    let reader = if target.index == 0 {
        "cl1 48000000 (260000)"
    } else {
        "cl1 61999990 (2)"
    };
    let readers = format!("current_index: 62000000\nID index (idle) mask\n{reader}\n");
    add(
        params,
        &format!("mdd.{name}"),
        &[("changelog_users", &readers)],
    );
    if target.index == 0 {
        devices.push("qmt demo-QMT0000".to_owned());
        let grants = format!(
            "global_pool0_dt_usr\n- id:      1001\n  limits:  {{ hard: {}, soft: {}, granted: {}, time: {} }}\n",
            12_u64 << 30,
            10_u64 << 30,
            11_u64 << 30,
            node.now + 400_000
        );
        add(params, "qmt.demo-QMT0000", &[("dt-0x0.glb-usr", &grants)]);
    }
}
