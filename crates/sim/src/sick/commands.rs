//! What the sick cluster's nodes answer to everything but `lctl get_param`.

use super::{INSTANCE, Node, TARGET_INODES, TARGET_KIB, Target};

const KILLED: i32 = 137;
const UPTIME_S: u64 = 90_100;

pub fn run(node: &Node, script: &str) -> (String, i32) {
    let program = script
        .split_once("command -v ")
        .and_then(|(_, rest)| rest.split(')').next());
    let args = script
        .rsplit("\"$program\"")
        .next()
        .unwrap_or_default()
        .trim();
    let stdout = match (program.unwrap_or_default(), args) {
        ("lfs", "df") => {
            return (
                df(Target::all().take_while(|target| !target.is_down()), false),
                KILLED,
            );
        }
        ("lfs", "df -i") => {
            return (
                df(Target::all().take_while(|target| !target.is_down()), true),
                KILLED,
            );
        }
        ("lfs", "df --lazy") => {
            df(Target::all().filter(|target| !target.is_down()), false) + "\nfilesystem_summary:\n"
        }
        ("lfs", "getname") if node.is_client() => format!("demo-{INSTANCE} /demo\n"),
        ("lctl", "--version") => format!("lctl {}\n", node.version()),
        ("modinfo", _) => format!("version:        {}\n", node.version()),
        ("uname", _) => "5.14.0-570.el9.x86_64\n".to_owned(),
        ("getconf", _) => "4096\n".to_owned(),
        ("date", _) => format!("{}.0\n", node.now),
        ("dmesg", _) => dmesg(node),
        ("cat", "/proc/uptime") => format!("{UPTIME_S}.00 1000.00\n"),
        ("cat", "/proc/mounts") if node.is_client() => {
            let flock = if node.name == "n23" {
                "noflock"
            } else {
                "flock"
            };
            format!(
                "192.0.2.11@tcp:/demo /demo lustre rw,nosuid,nodev,relatime,{flock},lazystatfs 0 0\n"
            )
        }
        ("ps", _) if node.name == "n05" => {
            "  48211 I    cl_sync_io_wait   ./simulate --steps 9000\n".to_owned()
        }
        ("lnetctl", "net show -v 3") => INTERFACES.to_owned(),
        ("lnetctl", "peer show -v 3") => "peer:\n".to_owned(),
        ("lnetctl", "stats show") => "statistics:\n    errors: 0\n    drop_count: 12\n".to_owned(),
        ("sh", _) if args.contains("ethtool") && node.is_client() => {
            let exceeded = 7000
                + if node.name == "n31" {
                    node.elapsed_ms * 9
                } else {
                    0
                };
            format!(
                "interface eth0 ../../../bus/pci/drivers/ena\n     bw_in_allowance_exceeded: {exceeded}\n"
            )
        }
        ("sh", _) if args.contains("lfs quota") => {
            "Disk quotas for usr root (uid 0):\n  /demo  1200  0  0  -  40  0  0  -\n".to_owned()
        }
        _ => String::new(),
    };
    (stdout, 0)
}

const INTERFACES: &str = "\
net:
    - net type: tcp
      local NI(s):
        - nid: 192.0.2.100@tcp
          status: up
          health stats:
              health value: 1000
";

fn df(targets: impl Iterator<Item = Target>, inodes: bool) -> String {
    let rows = targets.map(|target| {
        let (total, used) = if inodes {
            (TARGET_INODES, TARGET_INODES / 10 * 3)
        } else {
            (TARGET_KIB, target.used_kib())
        };
        let (name, kind, index) = (target.name(), target.kind(), target.index);
        format!(
            "{name}_UUID {total} {used} {} {}% /demo[{kind}:{index}]\n",
            total - used,
            (used * 100).div_ceil(total)
        )
    });
    let heading = if inodes {
        "Inodes IUsed IFree IUse%"
    } else {
        "1K-blocks Used Available Use%"
    };
    format!("UUID {heading} Mounted on\n{}", String::from_iter(rows))
}

fn dmesg(node: &Node) -> String {
    if node.name != "n17" {
        return format!(
            "[   41.000000] Lustre: Lustre: Build Version: {}\n",
            node.version()
        );
    }
    let stamp = UPTIME_S - 75;
    format!(
        "[{stamp}.100000] LustreError: demo-MDT0001-mdc-{INSTANCE}: This client was evicted by \
         demo-MDT0001; in progress operations using this service will fail.\n"
    )
}
