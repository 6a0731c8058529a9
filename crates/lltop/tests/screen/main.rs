//! The real binary in a real terminal.

mod tasks;
mod terminal;

use lltop_testkit::tmux::Tmux;

/// Starts `lltop demo` from an interactive shell, and waits for its first rates.
fn demo_with(environment: &str, arguments: &str) -> Option<Tmux> {
    let tmux = Tmux::start(80, 24)?;
    let lltop = env!("CARGO_BIN_EXE_lltop");
    let script = format!("echo $$ > pid\nexec env {environment} '{lltop}' demo -i 1 {arguments}\n");
    std::fs::write(tmux.folder().join("start"), script).expect("a scratch file");
    tmux.enter("stty -g > before");
    tmux.enter("sh start");
    tmux.wait_for("Servers: 6/6");
    Some(tmux)
}

fn demo(scenario: &str) -> Option<Tmux> {
    demo_with("", &format!("--scenario {scenario}"))
}
