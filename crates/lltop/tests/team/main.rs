//! A site with a configuration, several file systems and a recorder, as its administrators use it.

mod defaults;
mod several;
mod unit;

use std::process::Command;

use lltop_testkit::run;
use lltop_testkit::stand_in::StandIn;

/// Two simulated file systems on servers of the same names, and a remote shell that refuses.
struct Site {
    demo: StandIn,
    home: StandIn,
}

impl Site {
    fn new() -> Self {
        let start = |scenario| {
            StandIn::new(&[
                "--scenario",
                scenario,
                "--clients",
                "16",
                "--oss",
                "2",
                "--osts",
                "4",
            ])
        };
        let (demo, home) = (start("steady"), start("steady"));
        std::fs::rename(home.programs.file("lctl"), home.programs.file("lctl.demo"))
            .expect("our own folder");
        home.programs
            .add("lctl", r#""$0.demo" "$@" | sed s/demo-/home-/g"#);
        demo.programs.add(
            "refuse",
            r#"echo "me@$1: Permission denied (publickey)." >&2; exit 255"#,
        );
        Self { demo, home }
    }

    /// Writes the configuration. `DEMO`, `HOME` and `REFUSED` stand for the keys that reach servers.
    fn configure(&self, text: &str) {
        let mut text = format!("scheduler = 'none'\n{text}");
        for (word, shell) in [
            ("DEMO", self.demo.remote_shell()),
            ("HOME", self.home.remote_shell()),
            ("REFUSED", self.demo.programs.file("refuse")),
        ] {
            let keys = format!(
                "servers = 'mds1,oss[1-2]'\nremote_shell = '{}'",
                shell.display()
            );
            text = text.replace(word, &keys);
        }
        self.demo.programs.put("config.toml", text);
    }

    fn lltop(&self, words: &str) -> Command {
        let mut command = run::lltop(words);
        command.env("LLTOP_CONFIG", self.demo.programs.file("config.toml"));
        command.current_dir(self.demo.programs.folder());
        command
    }
}
