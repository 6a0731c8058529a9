//! Totals count each byte once, and each machine once.

use std::sync::Arc;

use lltop_model::node::{Node, NodeFrame, NodeQuery};
use lltop_model::status::State;

use super::*;

const RX: &str = "rx_bytes_per_s";

/// Each item with its bytes, or sectors, per second. `links` are files that exist.
fn sample(source: Subsystem, boot: &str, items: &[(&str, u64)], links: Files) -> Sample {
    let mut reader = NodeReader::new(&[source]);
    let mut take = |second: u64| {
        let line = |&(name, rate): &(&str, u64)| match source {
            Subsystem::Net => format!("{name}: {}{}\n", rate * second, " 0".repeat(15)),
            _ => format!("8 0 {name} 1 0 {} 0 0 0 0 0 0 0 0\n", rate * second),
        };
        let text = String::from_iter(items.iter().map(line));
        let path = if source == Subsystem::Net {
            "/proc/net/dev"
        } else {
            "/proc/diskstats"
        };
        let files = [&[(path, text.as_str())], links].concat();
        reader
            .take(&response(boot, second as f64, &files), 0.0)
            .unwrap()
    };
    take(1);
    take(2)
}

fn total(samples: &[Sample], column: &str, filters: &[&str]) -> Option<f64> {
    let column = Column::named(column).unwrap();
    let node = |(at, sample): (usize, &Sample)| Node {
        name: format!("n{at}").into(),
        state: State::Ok,
        error: None,
        sample: Some(Arc::new(sample.clone())),
    };
    let frame = NodeFrame {
        time: jiff::Timestamp::UNIX_EPOCH,
        interval_s: 1.0,
        sources: vec![column.source],
        nodes: samples.iter().enumerate().map(node).collect(),
        problem: None,
    };
    let mut query = NodeQuery::of(&frame.sources);
    query.filters = filters.iter().map(|it| it.parse().unwrap()).collect();
    query.across(&frame, column).total
}

#[test]
fn network_totals_count_only_what_crosses_the_hardware() {
    let items = [
        ("lo", 5000),
        ("eth0", 100),
        ("eth1", 200),
        ("bond0", 300),
        ("bond0.7", 250),
        ("br0", 250),
        ("veth1a", 40),
        ("ib0", 10),
        ("ib0.8001", 20),
    ];
    let links = [
        ("/sys/class/net/eth0/device/uevent", "DRIVER=ixgbe"),
        ("/sys/class/net/eth1/device/uevent", "DRIVER=ixgbe"),
        ("/sys/class/net/ib0/device/uevent", "DRIVER=mlx5_core"),
        ("/sys/class/net/ib0.8001/device/uevent", "DRIVER=mlx5_core"),
        ("/sys/class/net/bond0/lower_eth0/ifindex", "2"),
        ("/sys/class/net/bond0/lower_eth1/ifindex", "3"),
        ("/sys/class/net/bond0.7/lower_bond0/ifindex", "4"),
    ];
    for links in [&links[..], &[]] {
        let node = [sample(Subsystem::Net, "a", &items, links)];
        assert_eq!(total(&node, RX, &[]), Some(330.0));
        assert_eq!(total(&node, RX, &["item=bond*"]), Some(300.0));
        assert_eq!(total(&node, RX, &["item=lo"]), Some(5000.0));
    }
}

#[test]
fn sysfs_outranks_the_names_of_interfaces() {
    let items = [("storage", 70), ("brdcm0", 70), ("eth0", 9), ("enP1s1", 8)];
    let links = [
        ("/sys/class/net/brdcm0/device/uevent", "DRIVER=bnxt_en"),
        ("/sys/class/net/eth0/device/uevent", "DRIVER=hv_netvsc"),
        ("/sys/class/net/enP1s1/device/uevent", "DRIVER=mlx5_core"),
        ("/sys/class/net/eth0/lower_enP1s1/ifindex", "3"),
    ];
    assert_eq!(
        total(&[sample(Subsystem::Net, "a", &items, &links)], RX, &[]),
        Some(79.0)
    );
    assert_eq!(
        total(&[sample(Subsystem::Net, "a", &[("lo", 9)], &[])], RX, &[]),
        Some(0.0)
    );
}

#[test]
fn disk_totals_count_only_the_bottom_of_each_stack() {
    let items = [
        ("sda", 10),
        ("sdb", 20),
        ("dm-0", 30),
        ("dm-1", 30),
        ("sdc", 5),
        ("sdc1", 5),
        ("md0", 5),
        ("loop0", 3),
        ("zd0", 2),
        ("nvme0n1", 300),
        ("nvme0c0n1", 100),
        ("nvme0c1n1", 200),
        ("nvme1n1", 1000),
    ];
    let links = [
        ("/sys/block/dm-0/slaves/sda/dev", "8:0"),
        ("/sys/block/dm-0/slaves/sdb/dev", "8:16"),
        ("/sys/block/dm-1/slaves/dm-0/dev", "253:0"),
        ("/sys/block/md0/slaves/sdc1/dev", "8:33"),
    ];
    let sectors = |links, filters| {
        let node = [sample(Subsystem::Disk, "a", &items, links)];
        total(&node, "read_bytes_per_s", filters).unwrap() / 512.0
    };
    assert_eq!([sectors(&links, &[]), sectors(&[], &[])], [1335.0; 2]);
    assert_eq!(sectors(&links, &["item=dm-*"]), 30.0);
}

#[test]
fn a_machine_counts_once_and_each_network_namespace_on_it_counts() {
    let node = |boot, namespace, rate| {
        sample(
            Subsystem::Net,
            boot,
            &[("eth0", rate)],
            &[("/proc/self/ns/net", namespace)],
        )
    };
    let nodes = [
        node("a", "net:[1]", 1),
        node("a", "net:[1]", 1),
        node("a", "net:[2]", 10),
        node("b", "net:[1]", 100),
    ];
    assert_eq!(total(&nodes, RX, &[]), Some(111.0));
    assert_eq!(total(&nodes, RX, &["node=n1"]), Some(1.0));
}
