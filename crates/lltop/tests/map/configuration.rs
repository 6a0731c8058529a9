//! The configuration and the NID map, seen through `lltop map --servers`.

use lltop_testkit::run::{refusal, stdout};

use crate::{map, slingshot};

const CONFIG: &str = "timeout = 2.5\n\n[fs.scratch]\nmount = \"/mnt/my-fs\"\nnid_map = \"nids\"\n";

#[test]
fn a_file_system_is_named_once_in_a_file_saved_on_windows() {
    let programs = slingshot();
    let folder = programs.folder().join("lltop");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(
        folder.join("config.toml"),
        format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")),
    )
    .unwrap();
    std::fs::write(
        folder.join("nids"),
        "\u{feff}# Slingshot\r\n[17-18]@kfi\toss[01-02]",
    )
    .unwrap();
    assert_eq!(
        stdout(map(&programs).args(["--fs", "scratch", "--servers"])),
        "oss[01-02]\n"
    );

    let flag = programs.folder().join("more-nids");
    std::fs::write(&flag, "18@kfi spare\n").unwrap();
    assert_eq!(
        stdout(
            map(&programs)
                .args(["--fs", "scratch", "--servers", "--nid-map"])
                .arg(flag)
        ),
        "oss01,spare\n"
    );
}

#[test]
fn a_section_wins_over_the_top_level() {
    let programs = slingshot();
    let path = programs.folder().join("site.toml");
    let config = "mount = '/mnt/my-fs'\nnid_map = { '[17-18]@kfi' = 'a[1-2]' }\n[fs.b.nid_map]\n'[17-18]@kfi' = 'b[1-2]'\n";
    std::fs::write(&path, config).unwrap();
    assert_eq!(
        stdout(map(&programs).env("LLTOP_CONFIG", &path).arg("--servers")),
        "a[1-2]\n"
    );
    assert_eq!(
        stdout(
            map(&programs)
                .env("LLTOP_CONFIG", &path)
                .args(["--servers", "--fs", "b"])
        ),
        "b[1-2]\n"
    );
}

#[test]
fn a_mistake_exits_2_and_says_where() {
    let programs = slingshot();
    let path = programs.folder().join("site.toml");
    for (config, words) in [
        (
            "[fs.a]\n\nsever = 'oss1'",
            "site.toml:3: unknown field `sever`",
        ),
        ("[fs.a]\nuser = '-oX'", "site.toml:2: bad user name"),
        ("fanout = 0", "site.toml:1:"),
        ("\ntimeout = 'soon'", "site.toml:2:"),
        (
            "[fs.a]\nservers = 3",
            "site.toml:2: expected a string or a list",
        ),
        ("[fs.a]\nservers = 'oss1'\nmount = '/a'", "[fs.a] has both"),
        ("[fs.a]\nnid_map = 'gone'", "gone: No such file"),
        ("[fs.b]", "the configuration has only b"),
    ] {
        std::fs::write(&path, config).unwrap();
        let said = refusal(map(&programs).args(["--fs", "a", "--config"]).arg(&path), 2);
        assert!(said.contains(words), "{config}: {said}");
    }
}
