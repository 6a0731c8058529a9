use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::merge::Merger;
use lltop_model::names::{Job, Names};
use lltop_model::op::Op;
use lltop_model::query::{self, Key, Query, View};
use lltop_model::status::State;
use lltop_model::target::Target;
use lltop_sim::{self as sim, Cluster, Role, Scenario, Spec};

use super::assembler::ClientAssembler;
use super::counters::ClientCounters;
use super::response::CALLBACKS;
use crate::counters::Selection;
use crate::nid_map::NidMap;

mod repeats;

const EPOCH: u64 = 1_800_000_000;

/// A mount, made at second `start`, that has written `bytes` to OST0000 by second `now`.
fn mount(instance: u8, start: Option<u64>, now: u64, bytes: u64) -> String {
    let start = start.map_or(String::new(), |start| {
        format!("start_time {}.000000000 secs.nsecs\n", EPOCH + start)
    });
    format!(
        "osc.fs-OST0000-osc-ffff8880000000{instance:02x}.stats=\n\
         snapshot_time {}.000000000 secs.nsecs\n{start}\
         write_bytes {bytes} samples [bytes] 1 1 {bytes} {bytes}\n\
         ost_write {bytes} samples [usecs] 5 5 {} 1\n",
        EPOCH + now,
        5 * bytes
    )
}

struct Site {
    nodes: Vec<(Arc<str>, ClientCounters)>,
    assembler: ClientAssembler,
}

impl Site {
    fn new<'a>(nodes: impl IntoIterator<Item = &'a str>) -> Self {
        let counters = |node: &str| {
            (
                node.into(),
                ClientCounters::new(node.into(), Selection::default(), false),
            )
        };
        Self {
            nodes: nodes.into_iter().map(counters).collect(),
            assembler: ClientAssembler::new(Some(10.0), NidMap::default()),
        }
    }

    fn response(&mut self, node: usize, now: u64, text: &str) {
        let (name, counters) = &mut self.nodes[node];
        counters.feed(text.as_bytes());
        counters.end_block();
        self.assembler
            .add(name, counters.commit(None), None, now as f64);
    }

    fn frame(&mut self, now: u64) -> Frame {
        self.assembler.frame(now as f64, None)
    }

    fn step(&mut self, now: u64, text: &str) -> Frame {
        self.response(0, now, text);
        self.frame(now)
    }
}

fn by(frame: &Frame, key: Key) -> View {
    query::run(frame, &Query::by([key]))
}

/// Bytes written, and their rate.
fn written(frame: &Frame) -> (u64, f64) {
    let [of_clients, of_mounts] = [Key::Client, Key::Mount].map(|key| {
        let bytes = by(frame, key).total.load.write_bytes;
        (bytes.delta, bytes.rate)
    });
    assert_eq!(of_clients, of_mounts);
    of_clients
}

#[test]
fn a_second_mount_counts_from_zero_if_it_is_shown_to_be_new_and_an_unmount_is_a_gap() {
    for dates in [true, false] {
        let start = |second| dates.then_some(second);
        let mut site = Site::new(["c1"]);
        site.step(100, &mount(1, start(1), 100, 5000));
        let both = mount(1, start(1), 110, 5100) + &mount(2, start(105), 110, 30);
        let frame = site.step(110, &both);
        // Without a date, the earlier text may simply have lacked it.
        let expected = if dates {
            ((130, 13.0), 0)
        } else {
            ((100, 10.0), 1)
        };
        assert_eq!((written(&frame), frame.gaps.len()), expected);
        assert_eq!(by(&frame, Key::Mount).rows.len(), 1 + usize::from(dates));
        let frame = site.step(120, &mount(2, start(105), 120, 50));
        assert_eq!((written(&frame), frame.gaps.len()), ((20, 2.0), 1));
    }
}

#[test]
fn a_remount_under_the_same_name_counts_all_that_it_has() {
    let mut site = Site::new(["c1"]);
    site.step(100, &mount(1, Some(1), 100, 70));
    let frame = site.step(110, &mount(1, Some(104), 110, 200));
    assert_eq!((written(&frame), frame.gaps.len()), ((200, 20.0), 1));
    assert_eq!(written(&site.step(120, "version=2.17.0\n")).0, 0);
    assert_eq!(
        written(&site.step(130, &mount(1, Some(125), 130, 900))).0,
        900
    );
}

#[test]
fn an_old_mount_that_was_not_seen_before_is_only_a_baseline() {
    let mut site = Site::new(["c1"]);
    site.step(100, &mount(1, Some(1), 100, 70));
    let frame = site.step(
        110,
        &(mount(1, Some(1), 110, 80) + &mount(2, Some(2), 110, 9000)),
    );
    assert_eq!((written(&frame), frame.gaps.len()), ((10, 1.0), 1));
}

#[test]
fn a_damaged_line_costs_no_bytes_and_makes_no_spike() {
    let mut site = Site::new(["c1"]);
    site.step(100, &mount(1, None, 100, 5000));
    let frame = site.step(110, &mount(1, None, 110, 5100).replace("[bytes] 1", "[byt"));
    assert_eq!((written(&frame).0, frame.hosts[0].skipped_lines), (0, 1));
    assert_eq!(
        written(&site.step(120, &mount(1, None, 120, 5200))),
        (200, 10.0)
    );
}

#[test]
fn a_late_node_is_stale_and_then_missing_and_counts_once() {
    let mut site = Site::new(["c1", "c2"]);
    let mut merger = Merger::default();
    let mut seen = Vec::new();
    for now in (100..=170).step_by(10) {
        site.response(0, now, &mount(1, Some(1), now, now));
        if now <= 110 || now >= 160 {
            site.response(1, now, &mount(1, Some(2), now, 100 * now));
        }
        let frame = site.frame(now);
        if now > 100 {
            merger.add(&frame);
            seen.push((frame.hosts[1].state, written(&frame)));
        }
    }
    let (late, ok) = ((State::Late, (10, 101.0)), (State::Ok, (1010, 101.0)));
    let (missing, back) = ((State::Missing, (10, 1.0)), (State::Ok, (5010, 101.0)));
    assert_eq!(seen, [ok, late, late, late, missing, back, ok]);
    assert_eq!(written(&merger.finish()), (7070, 101.0));
}

#[test]
fn uneven_spans_raise_no_jobs_mean() {
    let job = Job {
        nodes: vec!["c1".into()],
        ..Job::default()
    };
    let names = Arc::new(Names {
        jobs: [("7".into(), Arc::new(job))].into(),
        ..Names::default()
    });
    let (mut site, mut merger) = (Site::new(["c1", "c2"]), Merger::default());
    for times in [[100, 100], [112, 108], [120, 120]] {
        for (node, now) in times.into_iter().enumerate() {
            site.response(node, now, &mount(1, None, now, 3 * now));
        }
        let frame = site.frame(times[0]);
        let names = names.clone();
        merger.add(&Frame { names, ..frame });
    }
    let merged = merger.finish();
    assert_eq!(by(&merged, Key::Job).total.load.write_bytes.rate, 6.0);
}

#[test]
fn two_responses_in_one_frame_are_joined() {
    let mut site = Site::new(["c1"]);
    site.step(100, &mount(1, Some(1), 100, 10));
    site.response(0, 110, &mount(1, Some(1), 110, 20));
    let frame = site.step(120, &mount(1, Some(1), 120, 50));
    assert_eq!(written(&frame), (40, 2.0));
    let write = &by(&frame, Key::Op).rows[0];
    assert_eq!((write.round_trip_us(), write.mean_us()), (Some(5.0), None));
}

#[test]
fn every_story_gives_each_node_its_true_load() {
    for &scenario in Scenario::ALL {
        let cluster = Cluster::new(Spec::new(scenario, 1));
        let hosts = Vec::from_iter(cluster.nodes().map(|it| it.host.as_str()).take(64));
        let mut site = Site::new(hosts.iter().copied());
        let frames = [20, 30].map(|now| {
            for (at, host) in hosts.iter().enumerate() {
                let mut text = Vec::new();
                cluster
                    .get_param(host, &["*.*.*"], now as f64, &mut text)
                    .unwrap();
                site.response(at, now, &String::from_utf8(text).unwrap());
            }
            site.frame(now)
        });
        let (truth, view) = (cluster.truth(20.0, 30.0), by(&frames[1], Key::Client));
        for host in hosts {
            let row = view
                .rows
                .iter()
                .find(|it| it.key[0].as_deref() == Some(host));
            let load = row.map(|row| row.load.clone()).unwrap_or_default();
            let sum = |op, metric: fn(&sim::Traffic) -> u64| {
                let own = truth.iter().filter(|it| {
                    let client = &cluster.clients[it.client];
                    it.op == op && client.role == Role::Node && client.host == host
                });
                own.map(metric).sum::<u64>()
            };
            let ops = [Op::WRITE, Op::CLOSE, Op::ENQUEUE].map(|op| load.count(op).delta);
            let true_ops = [sim::Op::Write, sim::Op::Close, sim::Op::Enqueue];
            assert_eq!(ops, true_ops.map(|op| sum(op, |it| it.count)), "{host}");
            assert_eq!(
                [load.read_bytes.delta, load.write_bytes.delta],
                [sim::Op::Read, sim::Op::Write].map(|op| sum(op, |it| it.bytes)),
            );
        }
    }
}

#[test]
fn text_that_ends_inside_a_line_never_gives_too_much() {
    let whole = mount(1, None, 110, 5100);
    let inside = (1..whole.len()).filter(|&end| !whole[..end].ends_with('\n'));
    for end in inside {
        let (lines, last) = whole[..end].split_at(whole[..end].rfind('\n').map_or(0, |it| it + 1));
        // A line that has all its numbers may be whole, and then so may the file.
        if last.starts_with("write_bytes") && last.split_whitespace().count() == 8 {
            continue;
        }
        let mut site = Site::new(["c1"]);
        site.step(100, &mount(1, None, 100, 5000));
        site.nodes[0].1.feed(lines.as_bytes());
        site.nodes[0]
            .1
            .feed_unterminated(format!("{last}\n").as_bytes());
        let frame = site.step(110, "");
        let outcome = (written(&frame).0, frame.gaps.len());
        assert!([(100, 0), (0, 1)].contains(&outcome), "{last}: {outcome:?}");
    }
}

#[test]
fn a_connection_that_one_response_lacks_is_a_gap() {
    let other = |now| mount(1, Some(1), now, now).replace("OST0000", "OST0001");
    let mut site = Site::new(["c1"]);
    site.step(100, &(mount(1, Some(1), 100, 100) + &other(100)));
    let frame = site.step(110, &mount(1, Some(1), 110, 110));
    assert_eq!(frame.gaps, [Target::new("fs-OST0001")]);
}

#[test]
fn a_counter_that_is_gone_for_good_costs_two_responses() {
    let mut site = Site::new(["c1"]);
    site.step(
        100,
        &(mount(1, Some(1), 100, 100) + "ost_punch 1 samples [usecs] 1 1 1 1\n"),
    );
    let bytes = [110, 120, 130].map(|now| written(&site.step(now, &mount(1, Some(1), now, now))).0);
    assert_eq!(bytes, [0, 0, 10]);
}

#[test]
fn lock_waits_are_not_attributed_while_a_connection_is_unread() {
    let text = |now: u64| {
        let locks = format!("ldlm_extent_enqueue {now} samples [usecs] 1 1 {now} 1\n");
        let own = mount(1, Some(1), now, 1) + &locks;
        let time = format!("snapshot_time {}.0 secs.nsecs", EPOCH + now);
        let waits = format!("{CALLBACKS}=\n{time}\nldlm_cp_callback {now} samples [reqs]\n");
        [own.replace("OST0000", "OST0001"), own, waits]
    };
    let mut site = Site::new(["c1"]);
    site.step(100, &text(100).concat());
    let frame = site.step(110, &text(110)[1..].concat());
    let mount = &frame.mounts[0].mount;
    assert_eq!(mount.connections[0].lock_waits, None);
}

#[test]
fn changes_to_an_mdt_count_once_however_its_two_files_are_damaged() {
    let text = |now: u64, damage: u8| {
        let head =
            |file| format!("mdc.fs-MDT0000-mdc-ffff888000000001.{file}=\nsnapshot_time {now}.0\n");
        let files = [
            head("stats") + &format!("req_waittime {now} samples [usecs] 1 1 {now} 1\n"),
            head("md_stats") + &format!("unlink {now} samples [reqs]\n"),
        ];
        let spoil = |file: usize| {
            if damage >> file & 1 == 1 {
                "x y samples [\n"
            } else {
                ""
            }
        };
        [&files[0], spoil(0), &files[1], spoil(1)].concat()
    };
    for damages in 0..64 {
        let mut site = Site::new(["c1"]);
        let damages = [0, damages & 3, damages >> 2 & 3, damages >> 4, 0];
        let frames = (100..)
            .zip(damages)
            .map(|(now, it)| site.step(now, &text(now, it)));
        let requests = frames.map(|frame| by(&frame, Key::Client).total.load.requests().delta);
        assert_eq!(requests.sum::<u64>(), 4, "{damages:?}");
    }
}

#[test]
fn a_banner_without_its_newline_hides_no_parameter() {
    let text = |now| format!("Authorised use only.{}", mount(1, Some(1), now, now));
    let mut site = Site::new(["c1"]);
    site.step(100, &text(100));
    assert_eq!(written(&site.step(110, &text(110))), (10, 1.0));
}
