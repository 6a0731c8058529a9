//! A job that starts while the exporter runs.

use lltop_testkit::exporter::{Exporter, values};
use lltop_testkit::run::lltop;
use lltop_testkit::{Programs, eventually, http, program};

use crate::prometheus::Prometheus;

const MIB: u64 = 1 << 20;
const JOB: &str = r#"lustre_job_write_bytes_total{fs="fs",component="ost",jobid="42"}"#;

/// One OST, to which job 42 writes when the test says so.
struct Server(Programs);

impl Server {
    fn start(flags: &str) -> (Self, Exporter) {
        let server = Self(Programs::default());
        let shell = r#"export PATH="${0%/*}:$PATH"; shift; exec sh -c "$*""#;
        server.0.add("shell", shell);
        server.0.add(
            "lctl",
            r#"read -r mib <"${0%/*}/written"; now=$(date +%s.%N); bytes=$((mib * 1048576))
            echo version=2.15.8
            case $* in *exports*)
                echo 'obdfilter.fs-OST0000.exports.192.0.2.1@tcp.stats='
                echo "snapshot_time $now secs.nsecs"
                echo "write_bytes $((mib + 1)) samples [bytes] 1048576 1048576 $((bytes + 1048576))"
            esac
            case $* in *job_stats*)
                printf 'obdfilter.fs-OST0000.job_stats=\njob_stats:\n'
                [ "$mib" = 0 ] || cat "${0%/*}/job"
            esac"#,
        );
        server.0.put("written", "0\n");
        let mut command = lltop(&format!(
            "export -i0.5 --timeout=100 --numeric --no-sudo {flags} oss1 --remote-shell"
        ));
        let exporter = Exporter::start(command.arg(server.0.file("shell")));
        exporter.scrape_until(|text| text.contains("\nlustre_job_write_bytes_total{"));
        (server, exporter)
    }

    fn write(&self, mib: u64) {
        let now = format!("{:.9}", jiff::Timestamp::now().as_duration().as_secs_f64());
        let record = format!(
            "- job_id: 42\n  snapshot_time: {now} secs.nsecs\n  start_time: {now} secs.nsecs\n  \
             write_bytes: {{ samples: {mib}, unit: bytes, min: {MIB}, max: {MIB}, sum: {} }}\n",
            mib * MIB
        );
        self.0.put("job", record);
        self.0.put("written", format!("{mib}\n"));
    }
}

#[test]
fn stray_requests_do_not_hold_a_new_job_at_zero() {
    let (server, exporter) = Server::start("");
    server.write(64);
    let mut requests = 0;
    eventually(|| {
        // Each looks like a new client that never comes back.
        requests += 1;
        let agent = format!("User-Agent: stray/{requests}");
        let text = http::get(&exporter.address, "/metrics", &[&agent]).text();
        let is_whole = values(&text, JOB) == [(64 * MIB) as f64];
        is_whole.then_some(()).ok_or(text)
    });
}

#[test]
fn increase_in_prometheus_gets_all_of_a_job_that_is_shorter_than_the_scrape_interval() {
    let Some(program) = program("prometheus") else {
        return;
    };
    // The margin is for a busy machine, on which a scrape may time out.
    let (server, exporter) = Server::start("--scrape-interval=12");
    let prometheus = Prometheus::scraping(&program, &exporter.address, "scrape_interval: 3s");
    eventually(|| prometheus.value("up == 1"));
    server.write(64);
    let seen = |function: &str| prometheus.value(&format!("{function}({JOB}[1h])"));
    eventually(|| prometheus.value(&format!("{JOB} == {}", 64 * MIB)));
    assert_eq!(seen("min_over_time"), Ok(0.0));
    // `increase()` extrapolates from the last sample to now, so it is exact just after a scrape.
    eventually(|| match seen("increase")? / MIB as f64 {
        mib if (64.0..66.0).contains(&mib) => Ok(()),
        mib => Err(format!("an increase of {mib} MiB")),
    });
}
