//! `--verbose` and `--log-file`, with and without a screen.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use lltop_testkit::exporter::Exporter;
use lltop_testkit::run::{lltop, refusal, stdout};
use lltop_testkit::tmux::Tmux;
use lltop_testkit::{Programs, fixture, http};

const LLTOP: &str = env!("CARGO_BIN_EXE_lltop");

/// The standard error of a run that must succeed.
fn stderr(command: &mut Command) -> String {
    let output = command.output().expect("lltop");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).expect("UTF-8")
}

#[test]
fn each_v_adds_detail_and_without_one_there_is_no_log() {
    let log = |flags: &str| stderr(&mut lltop(&format!("demo -c 2 -i 0.1 {flags}")));
    assert_eq!(log(""), "");
    let brief = log("-v");
    assert!(
        brief.contains("starting the demo") && !brief.contains("DEBUG"),
        "{brief}"
    );
    assert_eq!(log("-vv").matches("finished a frame").count(), 2);
}

#[test]
fn every_command_takes_the_flag_before_or_after_its_name() {
    let words = stdout(&mut lltop("manual words"));
    let is_command = |line: &&str| !line.contains(" -") && !line.contains(['$', 'O']);
    for command in words.lines().filter(is_command) {
        assert!(
            words.contains(&format!("{command} --verbose\n")),
            "{command}"
        );
    }
    let plain = stdout(&mut lltop("stripe --size 1G -c 4"));
    for words in ["-v stripe --size 1G -c 4", "stripe --size 1G -v -c 4"] {
        assert_eq!(stdout(&mut lltop(words)), plain);
        assert!(stderr(&mut lltop(words)).contains("lltop started"));
    }
    assert!(stderr(&mut lltop("-v demo --verbose logs")).contains("lltop started"));
}

#[test]
fn a_log_file_is_private_and_gets_the_warnings_without_control_characters() {
    let folder = Programs::default();
    let (log, hostile) = (folder.file("log"), folder.file("a\x1b[2J\n\u{9b}forged"));
    fs::write(&hostile, "not a log\n").unwrap();
    let mut command = lltop("logs --log-file");
    let message = refusal(command.arg(&log).arg(&hostile), 1);
    assert!(
        message.starts_with("lltop: no log could be read"),
        "{message}"
    );

    let text = fs::read_to_string(&log).unwrap();
    assert!(
        text.contains("reading a log") && text.contains("no log could be read"),
        "{text}"
    );
    assert!(
        !text.contains(|c: char| c.is_control() && c != '\n'),
        "{text:?}"
    );
    assert!(text.lines().all(|line| line.starts_with("20")), "{text}");
    assert_eq!(log.metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_log_that_cannot_be_written_is_reported() {
    let message = refusal(&mut lltop("demo logs --log-file /no/such/log"), 2);
    assert!(message.contains("/no/such/log"), "{message}");
    refusal(&mut lltop("demo doctor --log-file /no/such/log"), 3);
    let message = stderr(&mut lltop("demo logs --log-file /dev/full"));
    assert!(message.contains("is incomplete"), "{message}");
}

#[test]
fn the_exporter_logs_each_request_without_its_query() {
    let mut exporter = Exporter::start(&mut lltop("demo export -v"));
    let reply = http::get(&exporter.address, "/absent?token=secret", &[]);
    assert_eq!(reply.status, 404);
    assert!(exporter.daemon.terminate().success());
    let log = exporter.daemon.log();
    assert!(log.contains(r#"path="/absent" status=404"#), "{log}");
    assert!(log.contains("SIGTERM") && !log.contains("secret"), "{log}");
    assert_eq!(log.matches("listening on").count(), 1, "{log}");
}

/// Starts lltop with its standard error in the file `errors`.
fn on_screen(words: &str) -> Option<Tmux> {
    let tmux = Tmux::start(100, 30)?;
    tmux.enter(&format!("'{LLTOP}' {words} 2>errors; echo ended $?"));
    Some(tmux)
}

fn read(tmux: &Tmux, file: &str) -> String {
    fs::read_to_string(tmux.folder().join(file)).expect("a file that lltop wrote")
}

#[test]
fn under_a_screen_the_log_goes_to_the_state_directory() {
    let Some(tmux) = on_screen("demo -vvv -i 0.3") else {
        return;
    };
    tmux.wait_for("Servers: 6/6");
    assert_eq!(read(&tmux, "errors"), "");
    tmux.press(&["q"]);
    tmux.wait_for("ended 0");
    assert!(read(&tmux, "lltop/lltop.log").contains("finished a frame"));
    let errors = read(&tmux, "errors");
    assert!(
        errors.starts_with("lltop: the log is in /") && errors.ends_with("/lltop/lltop.log\n"),
        "{errors}"
    );
    let mode = |path| tmux.folder().join(path).metadata().unwrap().mode() & 0o777;
    assert_eq!(["lltop", "lltop/lltop.log"].map(mode), [0o700, 0o600]);
}

#[test]
fn a_warning_waits_until_the_screen_has_closed() {
    let reading = fixture("readings/2.15.8/00");
    let words = format!("replay --numeric -i 5 '{}'", reading.display());
    let Some(tmux) = on_screen(&words) else {
        return;
    };
    tmux.wait_for("Servers:");
    assert_eq!(read(&tmux, "errors"), "");
    tmux.press(&["q"]);
    tmux.wait_for("ended 0");
    assert!(read(&tmux, "errors").contains("-i applies only to recordings"));
    assert!(!tmux.folder().join("lltop").exists(), "a log without -v");
}

#[test]
fn the_terminal_is_refused_as_the_log_of_a_screen() {
    let Some(tmux) = on_screen("demo --log-file /dev/tty") else {
        return;
    };
    tmux.wait_for("ended 2");
    assert!(read(&tmux, "errors").contains("would draw over the screen"));
}
