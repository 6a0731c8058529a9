//! The terminal is as it was, however lltop leaves it.

use lltop_testkit::tmux::Tmux;
use lltop_testkit::{process, wait_until};
use nix::sys::signal::Signal::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGTERM};

use crate::{demo, demo_with};

fn pid(tmux: &Tmux) -> u32 {
    let text = std::fs::read_to_string(tmux.folder().join("pid"));
    text.expect("the pid was written")
        .trim()
        .parse()
        .expect("a number")
}

/// Returns lltop's exit status, as the shell has it.
fn assert_restored(tmux: &Tmux) -> String {
    tmux.wait_until("the prompt", |screen| {
        screen.trim_end().ends_with("ready>") && screen.contains("sh start")
    });
    assert_eq!(
        tmux.run(&["display", "-p", "#{alternate_on} #{cursor_flag}"]),
        "0 1\n"
    );
    tmux.enter("s=$?; stty -g | cmp - before && echo same-$s-modes");
    let screen = tmux.wait_until("the same modes", |screen| {
        screen.lines().any(|line| line.starts_with("same-"))
    });
    let line = screen.lines().find(|line| line.starts_with("same-"));
    line.and_then(|line| line.split('-').nth(1))
        .unwrap_or("")
        .to_owned()
}

#[test]
fn keys_that_quit_restore_the_terminal() {
    for keys in [&["?", "q", "q"][..], &["/", "C-c"], &["F10"]] {
        let Some(tmux) = demo("steady") else { return };
        tmux.press(keys);
        assert_eq!(assert_restored(&tmux), "0", "{keys:?}");
    }
}

#[test]
fn signals_restore_the_terminal() {
    for signal in [SIGTERM, SIGHUP, SIGINT] {
        let Some(tmux) = demo("steady") else { return };
        process::signal(pid(&tmux), signal);
        assert_eq!(assert_restored(&tmux), "0", "{signal}");
    }
}

#[test]
fn an_abort_or_a_kill_restores_the_terminal() {
    for signal in [SIGABRT, SIGKILL] {
        let Some(tmux) = demo("steady") else { return };
        process::signal(pid(&tmux), signal);
        tmux.wait_for("lltop: aborted or killed");
        let state = tmux.run(&[
            "display",
            "-p",
            "#{alternate_on} #{cursor_flag} #{pane_tty}",
        ]);
        let tty = state.trim().strip_prefix("0 1 ").expect(&state);
        let before = std::fs::read(tmux.folder().join("before")).expect("the saved modes");
        wait_until("the same modes", || {
            let stty = std::process::Command::new("stty")
                .args(["-g", "-F", tty])
                .output();
            stty.is_ok_and(|output| output.stdout == before)
        });
    }
}

#[test]
fn closing_the_terminal_ends_the_process() {
    let Some(tmux) = demo("steady") else { return };
    let pid = pid(&tmux);
    tmux.run(&["new-window", "sh"]);
    tmux.run(&["kill-window", "-t", ":0"]);
    wait_until("lltop is gone", || !process::is_running(pid));
}

#[test]
fn suspending_gives_the_terminal_back_until_fg() {
    let Some(tmux) = demo("steady") else { return };
    tmux.press(&["C-z"]);
    tmux.wait_for("Stopped");
    assert_restored(&tmux);
    tmux.enter("fg");
    tmux.wait_for("[client]");
    tmux.press(&["Tab"]);
    tmux.wait_for("[job]");
}

#[test]
fn a_resize_redraws_a_paused_screen() {
    let Some(tmux) = demo("steady") else { return };
    tmux.press(&["Space"]);
    assert!(!tmux.wait_for("PAUSED").contains("Inside"));
    tmux.run(&["resize-window", "-x", "1", "-y", "1"]);
    tmux.run(&["resize-window", "-x", "200", "-y", "50"]);
    tmux.wait_for("Inside client");
}

#[test]
fn no_color_and_a_plain_locale_keep_the_selection() {
    let Some(tmux) = demo_with("NO_COLOR=1 LC_ALL=C", "--scenario steady") else {
        return;
    };
    tmux.wait_for("q quit");
    let screen = tmux.run(&["capture-pane", "-p", "-e"]);
    assert!(screen.is_ascii() && !screen.contains("38;5;"), "{screen}");
    assert!(screen.contains("[7m") || screen.contains(";7m"), "{screen}");
}
