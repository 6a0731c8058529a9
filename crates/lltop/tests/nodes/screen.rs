//! The screen, in a real terminal.

use lltop_testkit::tmux::Tmux;

#[test]
fn the_slow_disk_is_followed_from_the_ranking_to_its_history_and_into_the_replay() {
    let Some(tmux) = Tmux::start(80, 24) else {
        return;
    };
    let lltop = env!("CARGO_BIN_EXE_lltop");
    let first_row = |screen: &str| {
        screen
            .lines()
            .skip_while(|line| !line.starts_with("NODE"))
            .nth(1)
            .map(str::to_owned)
    };
    let slow_disk_leads = |screen: &str| {
        first_row(screen).is_some_and(|row| row.split_whitespace().take(2).eq(["store17", "sdh"]))
    };
    tmux.enter(&format!(
        "'{lltop}' demo nodes --scenario slow-disk -i 0.5 --record past; echo ended $?"
    ));
    tmux.wait_until("the slow disk first", slow_disk_leads);
    tmux.press(&["Right", "Enter"]);
    tmux.wait_for("UTIL% peak 100%");
    tmux.press(&["Escape"]);
    tmux.wait_for("288 rows");
    tmux.press(&["r"]);
    tmux.wait_until("another disk first", |screen| {
        first_row(screen).is_some() && !slow_disk_leads(screen)
    });
    tmux.press(&["q"]);
    tmux.wait_for("ended 0");

    tmux.enter(&format!(
        "'{lltop}' replay past --outliers; echo replayed $?"
    ));
    tmux.wait_until("the replayed outlier", |screen| {
        screen.contains("REPLAY") && slow_disk_leads(screen)
    });
    tmux.press(&["q"]);
    tmux.wait_for("replayed 0");
}
