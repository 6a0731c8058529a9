//! Writes each target's first inputs to `corpus/`, from the fixtures and the simulator.

mod recorded;
mod simulated;
mod written;

use std::fs;
use std::path::{Path, PathBuf};

// `cargo fuzz` instruments this program too, and the hooks must be linked.
use libfuzzer_sys as _;
use lltop_fuzz::BREAK;

fn main() {
    for entry in fs::read_dir(fixture("layouts")).unwrap() {
        add("layouts", fs::read(entry.unwrap().path()).unwrap());
    }
    for version in ["2.15.8", "2.17.0"] {
        let readings = ["00", "01"].map(|reading| {
            let path = format!("readings/{version}/{reading}/oss1/exports.txt");
            fs::read(fixture(&path)).unwrap()
        });
        add("server_counters", in_a_row(&readings));
    }
    for server in ["mds1", "oss1", "oss2"] {
        let text = fs::read(fixture(&format!("usage/sick/{server}.txt"))).unwrap();
        add("usage", in_a_row(&[&text, &text]));
    }
    let groups = fs::read_dir(fixture("nodeset/groups.d")).unwrap().next();
    let groups = fs::read(groups.unwrap().unwrap().path()).unwrap();
    for (cases, groups) in [("plain.tsv", &[][..]), ("groups.tsv", &groups)] {
        let cases = fs::read_to_string(fixture("nodeset").join(cases)).unwrap();
        for (set, _) in cases.lines().filter_map(|line| line.split_once('\t')) {
            add("hosts", in_a_row(&[set.as_bytes(), groups]));
        }
    }
    add("hosts", fs::read(fixture("nodeset/groups.conf")).unwrap());
    simulated::add_all();
    recorded::add_all();
    for (target, seeds) in written::ALL {
        seeds.iter().for_each(|seed| add(target, seed));
    }
}

fn fixture(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    root.join("../fixtures").join(path)
}

fn in_a_row(texts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    Vec::from_iter(texts.iter().map(AsRef::as_ref)).join(&BREAK)
}

fn add(target: &str, seed: impl AsRef<[u8]>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = root.join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    let name = format!("seed-{:08x}", crc32fast::hash(seed.as_ref()));
    fs::write(folder.join(name), seed).unwrap();
}
