//! The listener, the text file and the command line.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use flate2::read::GzDecoder;
use lltop_testkit::exporter::{Exporter, assert_promtool_accepts, values};
use lltop_testkit::http::{get, send};
use lltop_testkit::run::{lltop, refusal};
use lltop_testkit::{Daemon, Programs, eventually};

fn demo(scenario: &str, more: &[&str]) -> Exporter {
    Exporter::start(
        lltop("demo export -i0.5 --scenario")
            .arg(scenario)
            .args(more),
    )
}

#[test]
fn awkward_job_ids_stay_text_and_pass_promtool() {
    let text = demo("awkward-ids", &[]).scrape_until(|text| text.contains("lustre_job_info"));
    for label in [
        r#"jobid="two\nlines""#,
        r#"jobid="say \"hi\", {x}: #y""#,
        r#"jobid="bad\\xFF\\xFEutf""#,
        r#"jobid="0012345""#,
    ] {
        assert!(text.contains(label), "{label}");
    }
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
    assert_promtool_accepts(&text);
}

#[test]
fn the_format_and_the_compression_are_what_the_client_asks_for() {
    let exporter = demo("steady", &["--top", "2", "--ost"]);
    let text = exporter.scrape_until(|text| text.contains("client=\""));
    assert!(!text.contains("component=\"mdt\"") && !text.contains("# EOF"));
    let clients = "lustre_client_write_bytes_total{fs=\"demo\",component=\"ost\",client=";
    assert_eq!(values(&text, clients).len(), 2);

    let fetch = |headers: &[&str]| get(&exporter.address, "/metrics?jobstats=true", headers);
    let reply = fetch(&[
        "Accept: application/openmetrics-text;version=1.0.0,text/plain;q=0.5",
        "Accept-Encoding: br, gzip",
    ]);
    assert!(reply.head.contains("type: application/openmetrics-text"));
    assert!(reply.head.contains("content-encoding: gzip"));
    let text = std::io::read_to_string(GzDecoder::new(&*reply.body)).unwrap();
    assert!(text.contains("# TYPE lustre_read_bytes counter\n") && text.ends_with("# EOF\n"));

    let reply = fetch(&[
        "Accept: application/openmetrics-text;q=0.2, text/plain",
        "Accept-Encoding: gzip;Q=0",
    ]);
    assert!(reply.head.contains("type: text/plain; version=0.0.4"));
    assert!(
        reply
            .text()
            .contains("# TYPE lustre_read_bytes_total counter\n")
    );
}

#[test]
fn wrong_slow_and_oversized_requests_do_not_pile_up() {
    let exporter = demo("quiet", &[]);
    let address = &exporter.address;
    assert_eq!(get(address, "/elsewhere", &[]).status, 404);
    let post = "POST /metrics HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n";
    assert_eq!(send(address, post).unwrap().status, 405);
    let huge = format!(
        "GET /metrics HTTP/1.1\r\nX: {}\r\n\r\n",
        "x".repeat(100_000)
    );
    assert!(send(address, &huge).is_none_or(|reply| reply.status == 431));

    let stall = |_| {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(b"GET /metr").unwrap();
        stream
    };
    let stalled: Vec<_> = (0..100).map(stall).collect();
    assert_eq!(get(address, "/metrics", &[]).status, 200);
    for mut stream in stalled {
        let patience = Duration::from_secs(50);
        stream.set_read_timeout(Some(patience)).unwrap();
        let end = stream.read_to_end(&mut Vec::new()).map_err(|it| it.kind());
        assert_ne!(end, Err(std::io::ErrorKind::WouldBlock), "still open");
    }
}

#[test]
fn with_no_server_it_keeps_serving_and_invents_nothing() {
    let programs = Programs::default();
    programs.add("shell", "echo 'ssh: Connection refused' >&2; exit 255");
    let shell = programs.folder().join("shell").display().to_string();
    let mut command = lltop("export -i0.2 --numeric oss[1-2] --remote-shell");
    let mut exporter = Exporter::start(command.arg(shell));
    let text = exporter.scrape_until(|text| values(text, "lltop_server_up{") == [0.0, 0.0]);
    assert!(!text.contains("lustre_") && !text.contains("lltop_findings"));
    let clock = |text: &str| values(text, "lltop_last_reading")[0];
    exporter.scrape_until(|later| clock(later) > clock(&text) + 1.0);
    let health = get(&exporter.address, "/healthz", &[]);
    assert_eq!(health.status, 200);
    assert_eq!(health.text(), "ok: 0 of 2 servers respond\n");
    assert!(exporter.daemon.terminate().success());
    let log = exporter.daemon.log();
    assert_eq!(log.matches("Connection refused").count(), 1, "{log}");
}

#[test]
fn a_scrape_does_not_wait_for_a_server_that_hangs() {
    let programs = Programs::default();
    programs.add("shell", "exec sleep 1000");
    let shell = programs.folder().join("shell").display().to_string();
    let mut command = lltop("export --timeout=900 --numeric oss1 --remote-shell");
    let exporter = Exporter::start(command.arg(shell));
    let text = exporter.scrape();
    assert_eq!(values(&text, "l"), [1.0], "only the version: {text}");
}

#[test]
fn the_text_file_is_replaced_whole_and_jobs_get_traffic_without_a_scrape() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lltop.prom");
    let script =
        r#"umask 077; exec "$0" demo export --scenario=steady -i0.3 --textfile lltop.prom"#;
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_lltop")]);
    command.env("LLTOP_CONFIG", "/dev/null");
    let mut daemon = Daemon::start(command.current_dir(folder.path()));
    let mut first = eventually(|| std::fs::File::open(&path).map_err(|it| it.to_string()));
    let writer = "lustre_job_write_bytes_total{fs=\"demo\",component=\"ost\",jobid=\"1001\"}";
    let text = eventually(|| {
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.lines().last().unwrap().starts_with("lltop_build_info"));
        let has_moved = values(&text, writer).iter().any(|&bytes| bytes > 0.0);
        has_moved.then(|| text.clone()).ok_or(text)
    });
    assert_promtool_accepts(&text);
    let opened = std::io::read_to_string(&mut first).unwrap();
    eventually(|| {
        let is_replaced = std::fs::read_to_string(&path).unwrap() != opened;
        is_replaced.then_some(()).ok_or("the same text".to_owned())
    });
    assert_ne!(first.metadata().unwrap().nlink(), 1);
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o640);
    assert!(daemon.terminate().success());
    assert!(!daemon.log().contains("listening"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_place_that_will_not_do_is_refused_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (flag, value, status, message) in [
        ("--listen", "9723", 2, "an address and a port"),
        ("--listen", taken.as_str(), 1, "cannot listen on"),
        ("--textfile", ".", 2, "a plain file"),
        ("--textfile", "nowhere/lltop.prom", 1, "must exist"),
    ] {
        let mut command = lltop("demo export");
        let stderr = refusal(
            command.args([flag, value]).current_dir(folder.path()),
            status,
        );
        assert!(stderr.contains(message), "{stderr}");
    }
}
