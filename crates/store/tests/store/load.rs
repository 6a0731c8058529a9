use std::sync::Arc;

use lltop_model::frame::{Frame, Shown};
use lltop_model::op::Op;
use lltop_model::query::{self, Key, Query, Sort};
use lltop_model::slice::{Cell, OpCount, Slice, Who};
use lltop_model::target::Target;
use lltop_store::Subject;

#[test]
fn a_frame_past_the_budget_keeps_exact_deltas_and_rates_to_a_millionth() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut frame = Frame {
        span_s: Some(10.0),
        ..Frame::default()
    };
    for ost in 0..60 {
        let nids = (0..200).map(|n| format!("c{n}")).chain(["0@lo".to_owned()]);
        let cells = nids.map(|nid| Cell {
            write_bytes: random.u64(1..1 << 40),
            ops: vec![OpCount::untimed(Op::WRITE, random.u64(1..5000))],
            extra_span_s: if random.u8(..) == 0 { 10.0 } else { 0.0 },
            ..Cell::new(Who::Client(nid.into()))
        });
        let slice = Slice {
            cells: cells.collect(),
            target: Target::new(format!("fs-OST{ost:04x}")),
            server: format!("oss{}", ost / 10).into(),
            span_s: Some(5.0 + 20.0 * random.f64()),
            locks_known: true,
        };
        frame.clients.slices.push(Shown {
            slice: Arc::new(slice),
            fresh: ost % 7 != 0,
        });
    }
    let read = Frame::decode(1, &frame.encode().unwrap()).unwrap();
    assert!(query::run(&read, &Query::by([Key::Client, Key::Target])).partial);
    for key in [Key::Client, Key::Target, Key::Server, Key::Op] {
        let query = Query {
            sort: Sort::Name,
            ..Query::by([key])
        };
        let (live, read) = (query::run(&frame, &query), query::run(&read, &query));
        assert_eq!((read.partial, read.rows.len()), (false, live.rows.len()));
        for (live, read) in live.rows.iter().zip(&read.rows) {
            for (live, read) in [
                (live.load.bytes(), read.load.bytes()),
                (live.load.requests(), read.load.requests()),
            ] {
                assert_eq!(live.delta, read.delta);
                assert!((read.rate / live.rate - 1.0).abs() < 1e-6);
            }
        }
    }
}
