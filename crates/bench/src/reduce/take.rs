//! One simulated OSS, read by the real binary through the real filter, with all that passed kept.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lltop_sim::{Cluster, Op, Scenario, Size, Spec};
use lltop_testkit::Programs;

use super::Watch;

pub const KINDS: [&str; 2] = ["clients", "jobs"];
/// The simulated time between two answers.
pub const STEP_S: usize = 10;

/// Notes awk's CPU time before each answer. After the last, the counters stand still.
const LCTL: &str = r#"cd "$FOLDER" || exit
case $* in *exports.\**) kind=clients ;; *job_stats*) kind=jobs ;; *) echo version=2.15.8; exit ;; esac
round=$(grep -c "^$kind" calls)
echo "$kind $(cat "/proc/$AWK_PID/schedstat")" >>calls
[ "$round" -le "$last" ] || { stand_in "$last" "$@"; exit; }
stand_in "$round" "$@" >"$kind.$round"
cat "$kind.$round"
wc -c <"$kind.$round" >>"$kind.sizes"
rm -f "$kind.$((round - 1))""#;

pub struct Capture {
    pub cluster: Cluster,
    /// By kind, then in order.
    pub answers: [Vec<Response>; 2],
    /// Bytes written and requests, from the first answer to the last.
    pub truth: [u64; 2],
    programs: Programs,
}

pub struct Response {
    /// With its frame.
    pub reduced: String,
    pub plain_bytes: usize,
    pub awk_cpu_s: f64,
}

impl Capture {
    /// Fails unless lltop's totals are the simulator's.
    pub fn record(lltop: &Path, awk: &str, size: Size, rounds: usize) -> Result<Self> {
        let spec = Spec {
            size: Size {
                mds: 1,
                mdts: 1,
                oss: 1,
                ..size
            },
            ..Spec::new(Scenario::Large, 1)
        };
        let cluster = Cluster::new(spec.clone());
        let host = &cluster.servers.last().context("no server")?.name;
        let programs = Programs::default();
        programs.add("remote", r#"sh -c "$2" | tee "$FOLDER/wire.$$""#);
        programs.add("awk", &format!(r#"export AWK_PID=$$; exec {awk} "$@""#));
        let stand_in = stand_in(&lltop.canonicalize()?, &spec, host);
        programs.add("lctl", &format!("last={}\n{stand_in}\n{LCTL}", rounds - 1));
        let read = |name: &str| fs::read_to_string(programs.folder().join(name));
        fs::write(programs.folder().join("calls"), "")?;

        let mut watch = Watch::start(lltop, &programs, &format!("-i 0.2 {host}"))?;
        while KINDS
            .iter()
            .any(|kind| read("calls").is_ok_and(|calls| calls.matches(kind).count() <= rounds))
        {
            watch.frame()?;
        }
        watch.frame()?;
        let truth = truth(&cluster, rounds);
        ensure!(
            watch.sums == truth,
            "lltop counted {:?}, not {truth:?}",
            watch.sums
        );
        drop(watch);

        // Clients and jobs each have a connection and an awk of their own.
        let (mut wire, calls) = (String::new(), read("calls")?);
        for entry in fs::read_dir(programs.folder())? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.starts_with("wire.") {
                wire += &(read(&name)? + " pause\n");
            }
        }
        let cpu_s = |call: &str| Some(call.split(' ').nth(1)?.parse::<f64>().ok()? / 1e9);
        let mut answers = [Vec::new(), Vec::new()];
        for (kind, answers) in KINDS.into_iter().zip(&mut answers) {
            let opening = format!(" begin {kind}\n");
            let requests = wire.split_inclusive(" pause\n");
            let reduced = requests.filter_map(|text| text.get(text.find(&opening)?..));
            let calls = calls.lines().filter(|call| call.starts_with(kind));
            let costs = calls.clone().zip(calls.skip(1));
            for ((reduced, (call, next)), size) in reduced
                .zip(costs)
                .zip(read(&format!("{kind}.sizes"))?.lines())
            {
                answers.push(Response {
                    reduced: reduced.to_owned(),
                    plain_bytes: size.trim().parse()?,
                    awk_cpu_s: cpu_s(next)
                        .zip(cpu_s(call))
                        .map(|(end, start)| end - start)
                        .context("no CPU time")?,
                });
            }
            ensure!(
                answers.len() == rounds,
                "{awk} gave only {} answers",
                answers.len()
            );
        }
        Ok(Self {
            cluster,
            answers,
            truth,
            programs,
        })
    }

    /// The plain text of the last answer of a kind.
    pub fn last_plain(&self, kind: usize) -> PathBuf {
        let name = format!("{}.{}", KINDS[kind], self.answers[kind].len() - 1);
        self.programs.folder().join(name)
    }
}

/// A shell function that is `lctl` in the round given as its first argument.
fn stand_in(lltop: &Path, spec: &Spec, host: &str) -> String {
    let Size {
        osts,
        clients,
        busy_share,
        stripes,
        ..
    } = spec.size;
    format!(
        r#"stand_in() {{ at=$(($1 * {STEP_S})); shift; '{}' --scenario large --epoch {} --at $at --mds 1 --mdts 1 --oss 1 --osts {osts} --clients {clients} --jobs {} --busy-share {busy_share} --stripes {stripes} {} --host {host} "$@"; }}"#,
        lltop.with_file_name("lltop-stand-in").display(),
        spec.epoch,
        spec.size.jobs.unwrap_or(0),
        if spec.size.only_write {
            "--only-write"
        } else {
            ""
        },
    )
}

fn truth(cluster: &Cluster, rounds: usize) -> [u64; 2] {
    let all = cluster.truth(0.0, ((rounds - 1) * STEP_S) as f64);
    all.iter()
        .filter(|traffic| !cluster.targets[traffic.target].is_mdt && !traffic.op.is_lock())
        .fold([0, 0], |[written, requests], traffic| {
            let bytes = if traffic.op == Op::Write {
                traffic.bytes
            } else {
                0
            };
            [written + bytes, requests + traffic.count]
        })
}
