//! Sessions through stand-in remote shells that run on this machine.

use std::sync::Arc;
use std::time::Duration;

use lltop_testkit::{PATIENCE, program};
use lltop_transport::sudo::SudoFailure;
use lltop_transport::{
    Connector, Fault, Options, Reply, Responder, Response, Script, Sections, Session, script,
};

const BRIEF: Duration = Duration::from_millis(300);

/// A remote shell written in sh, which gets the host as `$1` and the command as `$2`.
fn through(stand_in: &str, persist: bool) -> Options {
    let remote_shell = ["sh", "-c", stand_in, "stand-in"]
        .map(String::from)
        .to_vec();
    Options {
        remote_shell: Some(remote_shell),
        persist,
        ..Options::default()
    }
}

pub async fn ask(session: &mut Session, text: &str) -> Result<(String, Reply), Fault> {
    let mut stdout = Vec::new();
    let reply = session
        .ask(&Script::new(text), PATIENCE, &mut stdout)
        .await?;
    Ok((String::from_utf8(stdout).expect("UTF-8"), reply))
}

/// Runs the script until the session's backoff has ended and `wanted` is true.
pub async fn ask_until(
    session: &mut Session,
    wanted: impl Fn(&Result<(String, Reply), Fault>) -> bool,
) {
    let deadline = std::time::Instant::now() + PATIENCE;
    loop {
        let result = ask(session, "echo up").await;
        if wanted(&result) {
            return;
        }
        assert!(std::time::Instant::now() < deadline, "still {result:?}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn check_framing(options: Options) {
    let mut session = Connector::new(options).session("oss1");
    let script = Script::new("word='it'\\''s !here \\n'\ncat # input is empty")
        .section("first", "printf '%s\\n' \"$word\"; echo sorry >&2; exit 3")
        .section("cut", "printf 'a\\n12'")
        .section("broken", "if then")
        .section("last", "echo $LC_ALL $#");
    for _ in 0..2 {
        let mut sink = Sections::default();
        let reply = session
            .ask(&script, PATIENCE, &mut sink)
            .await
            .expect("an answer");
        assert_eq!((reply.status, reply.stderr.as_str()), (0, ""));
        let [first, cut, broken, last] = &sink.ended[..] else {
            panic!("{sink:?}")
        };
        assert_eq!(first.stdout, b"it's !here \\n\n");
        assert_eq!(
            (first.reply.status, first.reply.stderr.as_str()),
            (3, "sorry")
        );
        assert_eq!(
            (&cut.stdout[..], cut.reply.unterminated),
            (&b"a\n12\n"[..], true)
        );
        assert!(
            broken.reply.status != 0 && broken.reply.stderr.contains("yntax error"),
            "{broken:?}"
        );
        assert_eq!(
            (&last.stdout[..], last.reply.unterminated),
            (&b"C 0\n"[..], false)
        );
    }
}

/// Stand-ins that print a banner, then hand the command to a login shell as sshd does.
fn login_shells() -> impl Iterator<Item = String> {
    let shells = ["sh", "bash", "tcsh", "zsh", "fish"].into_iter();
    shells.filter_map(program).map(|login| {
        let login = login.display();
        format!("printf 'Welcome\\nno newline'; exec {login} -c \"$2\"")
    })
}

#[tokio::test]
async fn sections_survive_banners_and_any_login_shell() {
    for stand_in in login_shells() {
        for persist in [true, false] {
            check_framing(through(&stand_in, persist)).await;
        }
    }
}

#[tokio::test]
async fn any_login_shell_passes_on_backslashes_beside_quotes() {
    let signs = ["", "\\", "'", "!", "\"", "n"];
    let lines = signs.iter().flat_map(|first| {
        let ends = move |second| signs.map(|third| format!("{first}{second}{third}\n"));
        signs.into_iter().flat_map(ends)
    });
    let lines = String::from_iter(lines);
    for stand_in in login_shells() {
        let mut session = Connector::new(through(&stand_in, false)).session("oss1");
        let answer = ask(&mut session, &format!("cat <<'END'\n{lines}END")).await;
        assert_eq!(answer.expect(&stand_in).0, lines, "{stand_in}");
    }
}

#[tokio::test]
async fn every_implementation_of_sh_works() {
    for (name, flag) in [("bash", "--posix"), ("busybox", "sh")] {
        if let Some(shell) = program(name) {
            check_framing(through(&format!("exec {} {flag}", shell.display()), true)).await;
        }
    }
}

#[tokio::test]
async fn a_remote_terminal_does_not_change_the_output() {
    if program("script").is_some() {
        check_framing(through(
            "SHELL=/bin/sh exec script -qec \"$2\" /dev/null",
            true,
        ))
        .await;
    }
}

#[tokio::test]
async fn colour_codes_from_a_remote_terminal_are_removed() {
    if program("script").is_none() {
        return;
    }
    let lctl = r"[ -t 1 ] && printf '\033[1;96mosc\033[0m\nkbytesfree=12\033[0m\n'";
    for persist in [true, false] {
        let options = through("SHELL=/bin/sh exec script -qec \"$2\" /dev/null", persist);
        let mut session = Connector::new(options).session("oss1");
        let (stdout, _) = ask(&mut session, lctl).await.unwrap();
        assert_eq!(stdout, "osc\nkbytesfree=12\n");
    }
}

#[tokio::test]
async fn localhost_keeps_one_shell_and_streams_whole_lines() {
    let mut session = Connector::new(Options::default()).session("localhost");
    let task = tokio::spawn(async move {
        let pid = ask(&mut session, "echo $$").await.unwrap().0;
        let mut stdout = Vec::new();
        let mut sink = |lines: &[u8]| {
            assert!(lines.ends_with(b"\n"));
            stdout.extend_from_slice(lines);
        };
        let reply = session
            .ask(
                &Script::new("seq 200000; seq 50000 >&2"),
                PATIENCE,
                &mut sink,
            )
            .await
            .unwrap();
        let expected: String = (1..=200_000).map(|n| format!("{n}\n")).collect();
        assert!(stdout == expected.as_bytes());
        assert!(reply.stderr.len() <= 4096 && reply.stderr.ends_with("49999\n50000"));
        assert_eq!(ask(&mut session, "echo $$").await.unwrap().0, pid);
    });
    task.await.unwrap();
}

#[tokio::test]
async fn a_paused_script_reads_further_lines() {
    let mut session = Connector::new(Options::default()).session("localhost");
    let text = format!(
        "n=0; while {}; read -r more <&3; [ $more != stop ]; do n=$((n+more)); echo $n; done",
        script::PAUSE
    );
    assert!(ask(&mut session, &text).await.unwrap().1.paused);
    let mut sums = Vec::new();
    for (line, paused) in [("2", true), ("3", true), ("stop", false)] {
        assert_eq!(
            session
                .send_line(line, PATIENCE, &mut sums)
                .await
                .unwrap()
                .paused,
            paused
        );
    }
    assert_eq!(sums, b"2\n5\n");
    assert_eq!(
        session.send_line("1", PATIENCE, &mut sums).await,
        Err(Fault::NotPaused)
    );
}

#[tokio::test]
async fn a_refused_login_reports_the_message_of_ssh() {
    let refuse = "echo \"ssh: connect to host $1 port 22: Connection refused\" >&2; exit 255";
    for persist in [true, false] {
        let mut session = Connector::new(through(refuse, persist)).session("oss1");
        assert_eq!(
            ask(&mut session, "true").await.unwrap_err().to_string(),
            "ssh: Connection refused"
        );
    }
}

#[tokio::test]
async fn a_truncated_response_is_an_error_and_the_next_request_reconnects() {
    let mut session = Connector::new(Options::default()).session("localhost");
    assert!(matches!(
        ask(&mut session, "echo half; kill -9 0").await,
        Err(Fault::Lost(_))
    ));
    assert_eq!(ask(&mut session, "echo whole").await.unwrap().0, "whole\n");
}

#[tokio::test]
async fn a_hung_read_is_killed_and_its_section_named() {
    let connector = Connector::new(Options::default());
    let mut session = connector.session("localhost");
    ask(&mut session, "true").await.unwrap();
    let script = Script::default()
        .section("quick", "echo 1")
        .section("hangs", "sleep 600");
    let mut sink = Sections::default();
    let patience = Duration::from_secs(2);
    assert_eq!(
        session.ask(&script, patience, &mut sink).await,
        Err(Fault::Timeout(patience))
    );
    assert_eq!(
        (sink.ended.len(), sink.unfinished.as_deref()),
        (1, Some("hangs"))
    );
    ask_until(&mut session, Result::is_ok).await;
    assert_eq!(connector.shutdown().await, []);
    assert_eq!(
        ask(&mut connector.session("localhost"), "true").await,
        Err(Fault::ShutDown)
    );
}

#[tokio::test]
async fn endless_output_is_stopped_at_the_limit() {
    let connector = Connector::new(Options::default());
    for (text, fault) in [
        ("yes", Fault::ResponseTooLong(4 << 20)),
        ("cat /dev/zero", Fault::LineTooLong),
    ] {
        let mut session = connector.session("localhost");
        session.limit_response(4 << 20);
        assert_eq!(ask(&mut session, text).await, Err(fault));
    }
}

#[tokio::test]
async fn fanout_limits_commands_that_run_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let connector = Connector::new(Options {
        fanout: 1,
        ..through("exec sh -c \"$2\"", false)
    });
    let text = format!(
        "mkdir {0}/lock && sleep 0.1 && rmdir {0}/lock",
        folder.path().display()
    );
    let [mut a, mut b, mut c] = ["a", "b", "c"].map(|host| connector.session(host));
    let (a, b, c) = tokio::join!(ask(&mut a, &text), ask(&mut b, &text), ask(&mut c, &text));
    assert_eq!([a, b, c].map(|result| result.unwrap().1.status), [0; 3]);
}

#[tokio::test]
async fn the_remote_shell_gets_the_host_and_one_command() {
    let options = Options {
        user: Some("ops".into()),
        ..through("echo \"$# $1\" >&2; exit 1", false)
    };
    let connector = Connector::new(options);
    for (host, words) in [
        ("oss1", "2 ops@oss1"),
        ("root@oss1", "2 root@oss1"),
        ("localhost", "2 ops@localhost"),
    ] {
        assert_eq!(
            ask(&mut connector.session(host), "true").await,
            Err(Fault::Unreachable(words.into()))
        );
    }
    assert!(matches!(
        ask(&mut connector.session("-oX"), "true").await,
        Err(Fault::BadHost(_))
    ));
    assert!(
        !connector
            .describe("oss1", &Script::new("a\nb").section("c", "d\ne"))
            .contains('\n')
    );
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let mut session = Connector::new(Options::default()).session("localhost");
    for text in [
        script::as_root("no-such-lctl", &["dl"]),
        "no-such-lctl dl".into(),
    ] {
        let (_, reply) = ask(&mut session, &text).await.unwrap();
        assert_eq!(
            SudoFailure::of(&reply),
            Some(SudoFailure::NotFound("no-such-lctl".into()))
        );
    }
}

#[tokio::test]
async fn a_local_program_is_abandoned_at_its_deadline() {
    let run = lltop_transport::local::run;
    assert_eq!(
        run("sleep", &["600", "1"], BRIEF).await.unwrap_err(),
        Fault::Timeout(BRIEF)
    );
    let output = run("sh", &["-c", "echo out; echo err >&2; exit 2"], PATIENCE)
        .await
        .unwrap();
    assert_eq!(
        (&*output.text(), &*output.reply.stderr, output.reply.status),
        ("out\n", "err", 2)
    );
}

#[tokio::test]
async fn a_responder_simulates_hosts_through_the_framing() {
    struct Cluster;
    impl Responder for Cluster {
        fn respond(&self, host: &str, script: &str) -> Response {
            match host {
                "dead" => Response::Dead("ssh: No route to host".into()),
                "hung" => Response::Hung,
                _ => Response::ok(format!("{host} {script}\n")),
            }
        }
    }
    let connector = Connector::in_process(Arc::new(Cluster));
    let script = Script::default().section("one", "a").section("two", "b");
    let mut sink = Sections::default();
    connector
        .session("oss1")
        .ask(&script, PATIENCE, &mut sink)
        .await
        .unwrap();
    assert_eq!(sink.get("two").unwrap().stdout, b"oss1 b\n");
    assert_eq!(
        connector
            .session("hung")
            .ask(&script, BRIEF, &mut sink)
            .await,
        Err(Fault::Timeout(BRIEF))
    );
    assert_eq!(
        ask(&mut connector.session("dead"), "a")
            .await
            .unwrap_err()
            .to_string(),
        "ssh: No route to host"
    );
}

#[tokio::test]
async fn a_remote_shell_that_drops_its_input_needs_no_persist() {
    let deaf = "echo Welcome >&2; exec sh -c \"$2\" </dev/null";
    let fault = ask(
        &mut Connector::new(through(deaf, true)).session("oss1"),
        "true",
    )
    .await
    .unwrap_err();
    assert!(fault.remedy().contains("--no-persist"), "{fault:?}");
    assert_eq!(
        ask(
            &mut Connector::new(through(deaf, false)).session("oss1"),
            "echo 1"
        )
        .await
        .unwrap()
        .0,
        "1\n"
    );
}
