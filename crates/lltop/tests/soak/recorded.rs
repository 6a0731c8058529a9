//! The recording, as `lltop replay` prints it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use serde::Deserialize;

use crate::lltop;
use crate::lustre::View;
use crate::site::{PLAIN_SERVER, SERVERS};

/// By whose they are and by what they count: `write_bytes`, or an operation. None is 0.
pub type Amounts = BTreeMap<(String, String), u64>;

pub fn add(amounts: &mut Amounts, who: &str, figure: &str, amount: u64) {
    if amount > 0 {
        *amounts.entry((who.into(), figure.into())).or_default() += amount;
    }
}

#[derive(Deserialize)]
pub struct Frame {
    time: String,
    pub gaps: Vec<String>,
    servers: Vec<Server>,
    events: Vec<Event>,
    notices: Vec<String>,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Server {
    error: Option<String>,
}

#[derive(Deserialize)]
struct Event {
    kind: String,
}

#[derive(Deserialize)]
struct Row {
    key: Key,
    req_per_s: f64,
    delta: Delta,
}

#[derive(Deserialize)]
struct Key {
    target: String,
    /// `None` for the estimate of the traffic without a job id.
    #[serde(alias = "client", alias = "jobid")]
    who: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    read_bytes: u64,
    write_bytes: u64,
    req: u64,
    ops: BTreeMap<String, u64>,
}

/// What a frame adds on one target.
#[derive(Default)]
pub struct TargetDelta {
    pub amounts: Amounts,
    pub untagged: Amounts,
    /// The time by which its counts were divided.
    pub span_s: f64,
}

impl Frame {
    pub fn time_ms(&self) -> i64 {
        let time: jiff::Timestamp = self.time.parse().expect("a date");
        time.as_millisecond()
    }

    pub fn delta(&self, target: &str) -> TargetDelta {
        let mut delta = TargetDelta::default();
        for row in self.rows.iter().filter(|row| row.key.target == target) {
            let (amounts, who) = match &row.key.who {
                Some(who) => (&mut delta.amounts, who.as_str()),
                None => (&mut delta.untagged, ""),
            };
            add(amounts, who, "read_bytes", row.delta.read_bytes);
            add(amounts, who, "write_bytes", row.delta.write_bytes);
            for (op, &count) in &row.delta.ops {
                add(amounts, who, op, count);
            }
            if row.key.who.is_some() && row.delta.req > 0 {
                delta.span_s = row.delta.req as f64 / row.req_per_s;
            }
        }
        delta
    }

    pub fn targets(&self) -> BTreeSet<&str> {
        self.rows.iter().map(|row| &*row.key.target).collect()
    }
}

pub struct Recording(pub BTreeMap<View, Vec<Frame>>);

impl Recording {
    pub fn replay(directory: &Path) -> Self {
        let frames = |by| {
            let mut replay = lltop()
                .args(["replay", "--format=json", "-n0", "-t0", "--by", by])
                .arg(directory)
                .stdout(Stdio::piped())
                .spawn()
                .expect("lltop");
            let lines = BufReader::new(replay.stdout.take().expect("a pipe")).lines();
            let parse = |line: String| serde_json::from_str(&line).expect("a frame");
            let frames = lines.map_while(Result::ok).map(parse).collect();
            assert!(replay.wait().expect("our own child").success());
            frames
        };
        let views = [
            (View::Clients, "client,target"),
            (View::Jobs, "jobid,target"),
        ];
        Self(views.map(|(view, by)| (view, frames(by))).into())
    }

    pub fn assert_that_faults_were_seen(&self) {
        let frames = &self.0[&View::Jobs];
        let servers = frames.iter().flat_map(|frame| &frame.servers);
        let errors = BTreeSet::from_iter(servers.flat_map(|server| &server.error));
        for cause in ["timed out", "truncated"] {
            assert!(errors.iter().any(|it| it.contains(cause)), "{errors:?}");
        }
        let mut events = frames.iter().flat_map(|frame| &frame.events);
        assert!(events.any(|event| event.kind == "failover"));
        let plain = format!("{}: awk is not installed", SERVERS[PLAIN_SERVER]);
        let mut notices = frames.iter().flat_map(|frame| &frame.notices);
        assert!(notices.clone().any(|it| it.starts_with(&plain)));
        // On a machine that stalls, awk may not start in time.
        let gave_up = notices.find(|it| it.contains("awk failed") || it.contains("awk's output"));
        assert_eq!(gave_up, None);
    }
}
