//! Responses that are cut, partial or late, and names and jobs that change between them.

use std::sync::Arc;

use lltop_collect::assemble::ServerAssembler;
use lltop_collect::counters::ExportSample;
use lltop_collect::counters::{Scope, Selection, ServerCounters};
use lltop_model::frame::JobStats;
use lltop_model::query::Key;
use lltop_model::series::Series;
use lltop_model::status::TargetStatus;
use lltop_model::target::Target;
use lltop_sim::{Cluster, Scenario, Site, Version};

use crate::{cluster, shown, text};

#[test]
fn a_value_at_the_cut_is_not_taken_for_the_next_responses_first() {
    let mut counters = ServerCounters::new("oss".into(), Selection::default());
    counters.feed(b"osd-zfs.fs-OST0000.filesfree=7\n");
    counters.abandon();
    counters.feed(
        b"osd-zfs.fs-OST0000.kbytesfree=9000\n\
          obdfilter.fs-OST0000.exports.0@lo.stats=\nsnapshot_time 1.0 secs.usecs\n",
    );
    let entry = counters.commit(Scope::Clients, None).unwrap();
    assert_eq!(
        entry.clients.targets[0].series.gauge(Series::FreeKib),
        Some(9000)
    );
}

#[test]
fn two_names_of_one_machine_that_respond_in_turn_are_no_failover() {
    let mut assembler = ServerAssembler::new(Some(1.0));
    for name in ["oss1", "oss1-ib", "oss1-ib", "oss1"] {
        let target = Target::new("fs-OST0000");
        let response = ExportSample {
            targets: vec![TargetStatus::new(target, name.into())],
            ..ExportSample::default()
        };
        assembler.add_exports(&name.into(), response, 0.0);
    }
    assert_eq!(assembler.frame(0.0, None).events, []);
}

#[test]
fn jobs_that_end_and_expire_between_two_readings_are_a_gap() {
    let mut site = Site::clone(&cluster(Scenario::Steady, 1, Version::V2_15));
    site.add_short_jobs(1, 40);
    let cluster = Cluster::from_site(site).unwrap();
    let mut counters = ServerCounters::new("oss1".into(), Selection::default());
    let mut gaps_at = |now_s: u8| {
        counters.feed(&text(&cluster, 1, now_s.into()));
        counters
            .commit(Scope::Anything, None)
            .unwrap()
            .jobs
            .gaps
            .len()
    };
    // An ended job is listed for 10 s.
    assert_eq!((0..=20).map(&mut gaps_at).sum::<usize>(), 0);
    assert_eq!(gaps_at(35), 2);
}

#[test]
fn jobs_whose_lines_have_a_prefix_are_damage_and_not_an_empty_list() {
    let mut counters = ServerCounters::new("oss1".into(), Selection::default()).for_lifetime();
    counters.feed(b"> obdfilter.fs-OST0000.job_stats=\n> - job_id: 7\n>   punch: { samples: 1 }\n");
    let entry = counters.commit(Scope::Anything, None).unwrap();
    assert_eq!(
        (entry.jobs.stats, entry.clients.skipped_lines),
        (JobStats::On, 1)
    );
}

#[test]
fn a_target_of_which_only_the_jobs_were_saved_keeps_them() {
    let mut counters = ServerCounters::new("both".into(), Selection::default()).for_lifetime();
    counters.feed(
        b"obdfilter.fs-OST0000.exports.0@lo.stats=\nsnapshot_time 9.0\n\
          mdt.fs-MDT0000.job_stats=\n- job_id: 7\n  open: { samples: 5, unit: reqs }\n",
    );
    let entry = counters.commit(Scope::Anything, None).unwrap();
    let (mut assembler, server) = (ServerAssembler::new(None), Arc::from("both"));
    assembler.add_exports(&server, entry.clients, 0.0);
    assembler.add_jobs(&server, entry.jobs, 0.0);
    let sums = shown(&[assembler.frame(0.0, None)], Key::JobId);
    assert_eq!(sums, [(("fs-MDT0000".into(), "7".into()), (0, 5))].into());
}

#[test]
fn jobs_that_come_while_every_server_is_missing_still_count() {
    let cluster = cluster(Scenario::Steady, 1, Version::V2_15);
    let (mut assembler, server) = (ServerAssembler::new(Some(1.0)), Arc::<str>::from("mds1"));
    let mut counters = ServerCounters::new(server.clone(), Selection::default());
    let frames = [0.0, 1.0, 60.0].map(|now_s| {
        counters.feed(&text(&cluster, 0, now_s));
        let entry = counters.commit(Scope::Anything, None).unwrap();
        if now_s < 60.0 {
            assembler.add_exports(&server, entry.clients, now_s);
        }
        assembler.add_jobs(&server, entry.jobs, now_s);
        assembler.frame(now_s, None)
    });
    assert!(!frames[2].is_complete());
    assert_eq!(
        Vec::from_iter(shown(&frames, Key::JobId).into_values()),
        [(0, 60 * 200)]
    );
}
