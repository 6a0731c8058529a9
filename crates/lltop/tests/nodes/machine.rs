//! This machine's real `/proc`, set against known loads, sysstat and collectl.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use lltop_collect::nodes::NodeReader;
use lltop_model::node::{Column, Sample, Subsystem};
use lltop_testkit::program;

use super::*;

fn run(program: impl AsRef<std::ffi::OsStr>, words: &str) -> String {
    stdout(
        Command::new(program)
            .args(words.split(' '))
            .env("LC_ALL", "C"),
    )
}

/// Two readings with `load` between them, so that no clock decides what they cover.
fn around(source: Subsystem, load: impl FnOnce()) -> Sample {
    let mut reader = NodeReader::new(&[source]);
    let mut read = |at_s| {
        let output = Command::new("sh")
            .args(["-c", &reader.script().text()])
            .output()
            .unwrap();
        reader.take(&output.stdout, at_s).unwrap()
    };
    read(0.0);
    load();
    read(1.0)
}

/// The rate of the rows that `wanted` accepts, times its span.
fn amount(sample: &Sample, name: &str, wanted: impl Fn(&str) -> bool) -> f64 {
    let column = Column::named(name).unwrap();
    let rows = sample.sections[0].rows().filter(|row| wanted(row.item));
    rows.filter_map(|row| row.get(column)).sum::<f64>() * sample.span_s.unwrap()
}

#[test]
fn memory_and_cpus_agree_with_collectl_and_mpstat() {
    let (Some(collectl), Some(mpstat)) = (program("collectl"), program("mpstat")) else {
        return;
    };
    let values = frame(&mut lltop("nodes --show memory,cpu localhost"))["rows"][0]["values"].take();
    let plot = run(collectl, "-sm -P -c 1 -i 1");
    let kib: u64 = plot
        .lines()
        .last()
        .unwrap()
        .split(' ')
        .nth(2)
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(values["total_bytes"], kib * 1024);
    let report: Value = serde_json::from_str(&run(mpstat, "-o JSON")).unwrap();
    assert_eq!(
        values["cpus"],
        report["sysstat"]["hosts"][0]["number-of-cpus"]
    );
}

/// Other programs write too, so the known load is a floor and iostat's wider window a ceiling.
#[test]
fn disk_writes_lie_between_the_known_load_and_iostat() {
    let Some(iostat) = program("iostat") else {
        return;
    };
    let written = || {
        let report: Value = serde_json::from_str(&run(&iostat, "-dk -o JSON")).unwrap();
        let disks = list(&report["sysstat"]["hosts"][0]["statistics"][0], "disk").iter();
        disks
            .map(|disk| disk["kB_wrtn"].as_f64().unwrap() * 1024.0)
            .sum::<f64>()
    };
    let before = written();
    let sample = around(Subsystem::Disk, || {
        let mut file = tempfile::tempfile_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        file.write_all(&vec![1; 32 << 20]).unwrap();
        file.sync_all().unwrap();
    });
    let (ours, theirs) = (
        amount(&sample, "write_bytes_per_s", |_| true),
        written() - before,
    );
    // A checkout on NFS or tmpfs writes to no disk here.
    let floor = if theirs >= f64::from(32 << 20) {
        f64::from(32 << 20)
    } else {
        0.0
    };
    assert!(
        (floor - 1.0..=theirs + 65536.0).contains(&ours),
        "{ours} of {theirs}"
    );
}

#[test]
fn loopback_traffic_lies_between_the_known_load_and_sysfs() {
    let received = || {
        std::fs::read_to_string("/sys/class/net/lo/statistics/rx_bytes")
            .unwrap()
            .trim()
            .parse::<f64>()
            .unwrap()
    };
    let before = received();
    let sample = around(Subsystem::Net, || {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        std::thread::spawn(move || sender.write_all(&vec![1; 16 << 20]));
        listener
            .accept()
            .unwrap()
            .0
            .read_to_end(&mut Vec::new())
            .unwrap();
    });
    let ours = amount(&sample, "rx_bytes_per_s", |item| item == "lo");
    assert!(
        (f64::from(16 << 20)..=received() - before + 1.0).contains(&ours),
        "{ours}"
    );
}

#[test]
fn a_process_with_an_odd_name_is_charged_with_what_it_copied() {
    let folder = tempfile::tempdir().unwrap();
    let name = "a) R\n(\x1b[2J";
    let odd = folder.path().join(name);
    std::os::unix::fs::symlink("/bin/sh", &odd).unwrap();
    let mut command = Command::new(odd);
    command.args(["-c", r#"while read -r line; do echo "$line"; done"#]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let item = format!("{name}[{}]", child.id());
    let mut echo = |bytes: usize| {
        let mut line = "x".repeat(bytes - 1).into_bytes();
        line.push(b'\n');
        child.stdin.as_mut().unwrap().write_all(&line).unwrap();
        child
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut line)
            .unwrap();
    };
    echo(1);
    let sample = around(Subsystem::Process, || echo(5000));
    let read = amount(&sample, "process_read_bytes_per_s", |own| own == item);
    assert_eq!(read.round(), 5000.0);
    let table = stdout(&mut lltop(
        "nodes --show process -n 0 -c 1 -i 0.2 localhost",
    ));
    assert!(table.contains(&format!(r"a) R\x0A(\x1B[2J[{}]", child.id())));
    child.wait().unwrap();
}
