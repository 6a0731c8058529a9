//! A server that exists only in the test. It notes when each command ran, on the paused clock.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use lltop_collect::counters::Selection;
use lltop_collect::driver::{Driver, FirstFrame};
use lltop_collect::live::{self, JobUse, LoadOptions};
use lltop_collect::reduce;
use lltop_model::frame::Frame;
use lltop_transport::{Connector, Responder, Response};
use tokio::time::Instant;

const INTERVAL: Duration = Duration::from_secs(10);
const UPTIME_AT_START_S: u64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Command {
    Exports,
    Jobs,
    Disks,
    Attributes,
    Health,
    Uptime,
    Log,
    LogAsRoot,
}

#[derive(Clone, Copy)]
pub enum Failure {
    Refused,
    Hangs,
    /// It ends with this message and status 1.
    Error(&'static str),
}

#[derive(Default)]
pub struct Setup {
    pub failures: BTreeMap<Command, Failure>,
    pub health_writes: bool,
    ring_buffer: Vec<String>,
    /// The second of the test at which the server restarted.
    restarted_s: Option<u64>,
    runs: Vec<(Command, u64)>,
}

pub struct Server {
    began: Instant,
    setup: Mutex<Setup>,
}

impl Server {
    pub fn new(failures: &[(Command, Failure)]) -> Arc<Self> {
        let setup = Setup {
            failures: failures.iter().copied().collect(),
            ..Setup::default()
        };
        Arc::new(Self {
            began: Instant::now(),
            setup: Mutex::new(setup),
        })
    }

    pub fn setup(&self) -> MutexGuard<'_, Setup> {
        self.setup.lock().expect("no earlier panic")
    }

    /// Starts reading it as `oss1`, every 10 s.
    pub fn watch(self: &Arc<Self>) -> Driver<Frame> {
        let options = LoadOptions {
            connector: Connector::in_process(self.clone()),
            interval: INTERVAL,
            timeout: None,
            first_frame: FirstFrame::Complete,
            selection: Selection::default(),
            jobs: JobUse::Extra,
            reduce: reduce::Mode::Never,
            reads_recent_log: false,
            usage_interval: None,
        };
        live::servers(&["oss1".to_owned()], options)
    }

    pub fn now_s(&self) -> u64 {
        self.began.elapsed().as_secs()
    }

    /// The seconds at which a command was started.
    pub fn runs(&self, command: Command) -> Vec<u64> {
        let runs = self.setup().runs.clone().into_iter();
        runs.filter(|run| run.0 == command)
            .map(|run| run.1)
            .collect()
    }

    fn uptime_s(&self, setup: &Setup) -> u64 {
        let now_s = self.now_s();
        (setup.restarted_s).map_or(UPTIME_AT_START_S + now_s, |at_s| now_s - at_s)
    }

    /// Adds a line to the kernel log.
    pub fn log(&self, message: &str) {
        let mut setup = self.setup();
        let (seconds, micros) = (self.uptime_s(&setup), setup.ring_buffer.len());
        (setup.ring_buffer).push(format!("[{seconds:5}.{micros:06}] {message}\n"));
    }

    pub fn restart(&self) {
        let mut setup = self.setup();
        (setup.restarted_s, setup.ring_buffer) = (Some(self.now_s()), Vec::new());
    }

    fn output(&self, command: Command, setup: &Setup) -> String {
        let time = format!(
            "snapshot_time {}.0 secs.nsecs",
            1_800_000_000 + self.now_s()
        );
        match command {
            Command::Exports => format!(
                "obdfilter.fs-OST0000.exports.192.0.2.1@tcp.stats=\n{time}\n\
                 punch {} samples [usecs] 1 1 1 1\nversion=2.15.8\n",
                1 + self.now_s()
            ),
            Command::Jobs => "obdfilter.fs-OST0000.job_stats=job_stats:\nversion=2.15.8\n".into(),
            Command::Disks | Command::Attributes => String::new(),
            Command::Health => format!(
                "enable_health_write={}\nhealth_check=healthy\n",
                u8::from(setup.health_writes)
            ),
            Command::Uptime => format!("{}.00 0.00\n", self.uptime_s(setup)),
            Command::Log | Command::LogAsRoot => {
                let lines = &setup.ring_buffer;
                lines[lines.len().saturating_sub(2000)..].concat()
            }
        }
    }
}

impl Responder for Server {
    fn respond(&self, _host: &str, script: &str) -> Response {
        let commands = [
            ("job_stats", Command::Jobs),
            ("brw_stats", Command::Disks),
            ("threads_max", Command::Attributes),
            ("num_exports", Command::Exports),
            ("health_check", Command::Health),
            ("/proc/uptime", Command::Uptime),
            ("lltop_root dmesg", Command::LogAsRoot),
            ("dmesg", Command::Log),
        ];
        let found = commands.iter().find(|(word, _)| script.contains(word));
        let command = found.expect("a known command").1;
        let mut setup = self.setup();
        setup.runs.push((command, self.now_s()));
        let stderr = match setup.failures.get(&command) {
            None => return Response::ok(self.output(command, &setup)),
            Some(Failure::Hangs) => return Response::Hung,
            Some(Failure::Refused) => "sudo: a password is required",
            Some(Failure::Error(message)) => message,
        };
        Response::Output {
            stdout: Vec::new(),
            stderr: stderr.to_owned(),
            status: 1,
            delay: Duration::ZERO,
        }
    }
}

/// The frames up to and including the first one at or after `until_s`.
pub async fn frames(server: &Server, driver: &mut Driver<Frame>, until_s: u64) -> Vec<Frame> {
    let mut frames = Vec::new();
    while server.now_s() < until_s {
        frames.push(driver.next_frame().await);
    }
    frames
}
