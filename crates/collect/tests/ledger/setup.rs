//! A server's version and request scheduler policies reach the frame.

use lltop_collect::ledger::{Ledger, Scope, Selection};
use lltop_model::assemble::Assembler;
use lltop_model::status::{Nrs, Server};

use super::*;

/// The server as a frame shows it, after it has given `text` twice.
fn server_of(text: &[u8]) -> Server {
    let mut ledger = Ledger::new("server".into(), Selection::default());
    let mut assembler = Assembler::new(Some(1.0));
    for now_s in [0.0, 1.0] {
        ledger.feed(text);
        let entry = ledger.commit(Scope::Clients, None).expect("usable text");
        assembler.answered(&"server".into(), entry.clients, now_s);
    }
    assembler.frame(1.0, None).servers.remove(0)
}

fn queues(nrs: &Nrs) -> [Option<(&str, &str)>; 2] {
    [&nrs.mdt, &nrs.ost_io].map(|service| {
        let policies = service.as_ref()?;
        Some((&*policies.regular, &*policies.high_priority))
    })
}

#[test]
fn the_version_and_the_started_policies_are_those_of_the_server() {
    let mut cluster = cluster(Scenario::Steady, 1, Version::V2_15);
    cluster.servers[1].nrs_policies = ["tbf jobid", "crrn"];
    let read = |host, patterns: &[&str]| {
        let mut text = Vec::new();
        cluster.get_param(host, patterns, 0.0, &mut text).unwrap();
        server_of(&text)
    };
    let all = ["*.*.*.nrs_policies", "version"];
    let oss = read("oss1", &all);
    assert_eq!(oss.version.unwrap().numbers, [2, 15, 8]);
    assert_eq!(queues(&oss.nrs), [None, Some(("tbf jobid", "crrn"))]);
    assert_eq!(
        queues(&read("mds1", &all).nrs),
        [Some(("fifo", "fifo")), None]
    );
    let unread = read("oss1", &["health_check"]);
    assert_eq!((unread.version, unread.nrs), (None, Nrs::default()));
}

#[test]
fn real_policies_are_read_and_the_simulator_prints_the_same_text() {
    let Some(path) = lltop_testkit::shared("lab/2.16.1/16-hot-files/00/oss1/nrs.txt") else {
        return;
    };
    let real = std::fs::read_to_string(path).unwrap();
    let server = server_of(real.as_bytes());
    assert_eq!(queues(&server.nrs), [None, Some(("fifo", "fifo"))]);
    let mut simulated = Vec::new();
    cluster(Scenario::Steady, 1, Version::V2_15)
        .get_param(
            "oss1",
            &["ost.OSS.ost_io.nrs_policies"],
            0.0,
            &mut simulated,
        )
        .unwrap();
    assert!(real.contains(std::str::from_utf8(&simulated).unwrap().trim_end()));
}
