//! Saved output of `lfs getstripe`.

use lltop_testkit::fixture;
use lltop_testkit::run::{frames, json, pipe_of, refusal};
use serde_json::{Value, json};

use crate::{MIB, bytes_by_ost, stripe};

fn explain(name: &str, args: &str) -> Value {
    json(
        stripe(args)
            .arg("--layout")
            .arg(fixture(&format!("layouts/{name}.txt"))),
    )
}

fn read(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("layouts/{name}.txt"))).expect(name)
}

#[test]
fn each_kind_of_layout_is_counted() {
    for (name, size, mib_by_ost) in [
        ("four", "6M", vec![(0, 1), (1, 2), (2, 2), (3, 1)]),
        ("dom", "3M", vec![(0, 1), (2, 1)]),
        ("mirror_stale", "3M", vec![(0, 3)]),
        ("over", "16M", vec![(0, 4), (1, 4), (2, 4), (3, 4)]),
        ("pooled", "5M", vec![(2, 1), (3, 4)]),
        ("sel", "100M", vec![(3, 64)]),
        ("pfl_uninit", "3M", vec![(3, 2)]),
    ] {
        let expected = Vec::from_iter(mib_by_ost.iter().map(|&(ost, mib)| (ost, mib * MIB)));
        assert_eq!(
            bytes_by_ost(&explain(name, &format!("--size {size}"))),
            expected,
            "{name}"
        );
    }
}

#[test]
fn every_current_mirror_holds_a_copy_but_one_is_read() {
    let file = explain("mirror", "--size 3M --offset 1");
    let total: u64 = bytes_by_ost(&file).iter().map(|(_, bytes)| bytes).sum();
    assert_eq!(total, 6 * MIB);
    assert_eq!(file["read_bytes_per_s"], 500 * MIB);
    assert_eq!(file["copies"].as_array().map(Vec::len), Some(2));
}

#[test]
fn a_byte_without_an_object_is_nowhere() {
    for (name, offset) in [("dom", "0"), ("pfl_uninit", "2M"), ("four", "3M")] {
        let file = explain(name, &format!("--size 3M --offset {offset}"));
        assert_eq!(file.get("at"), Some(&Value::Null), "{name}");
    }
    let file = explain("pfl_uninit", "--size 3M");
    assert_eq!(file["unplaced_bytes"], MIB);
    assert_eq!(file["read_s"], Value::Null);
}

#[test]
fn without_a_size_bytes_are_unknown_and_offsets_still_map() {
    let file = explain("pfl_yaml", "--offset 12M");
    assert_eq!(file["osts"][0], json!({"index": 0, "bytes": null}));
    assert_eq!(file["at"], json!({"ost": 0, "object_offset": 2 * MIB}));
}

#[test]
fn a_directory_plans_its_next_file() {
    let dir = explain("dpfl", "--size 18M --osts 8");
    assert_eq!(dir["kind"], "directory");
    let expected = [
        (0, 2 * MIB),
        (1, 4 * MIB),
        (2, 4 * MIB),
        (3, 4 * MIB),
        (4, 4 * MIB),
    ];
    assert_eq!(bytes_by_ost(&dir), expected);
    assert_eq!(dir["components"][0]["stripe_size"], 2 * MIB);
    assert_eq!(explain("dstriped", "")["directory"]["mdts"], json!([0, 1]));
    assert_eq!(explain("dremote", "")["directory"]["mdts"], json!([1]));
}

#[test]
fn pasted_text_reads_like_clean_text() {
    let clean = explain("four", "--size 6M");
    let four = read("four");
    for pasted in [
        format!("\u{feff}Welcome\n\x1b[1mc1$\x1b[0m lfs getstripe four\n{four}c1$ ")
            .replace('\n', "\r\n"),
        four.lines().map(|line| format!("c1: {line}\n")).collect(),
    ] {
        assert_eq!(
            json(stripe("--size 6M --layout -").stdin(pipe_of(pasted))),
            clean
        );
    }
}

#[test]
fn several_layouts_give_a_line_each() {
    let both = read("four") + &read("pfl");
    let documents = frames(stripe("--size 1M --layout -").stdin(pipe_of(both)));
    assert_eq!(documents.len(), 2);
}

#[test]
fn missing_parts_are_never_passed_over() {
    let pfl = read("pfl");
    let two_components = &pfl[..pfl.rfind("lcme_id").expect("a component")];
    let file = json(stripe("--size 20M --layout -").stdin(pipe_of(two_components)));
    assert_eq!(file["complete"], false);
    let cut = &pfl[..pfl.rfind("l_ost_idx").expect("an object")];
    assert!(refusal(stripe("--layout -").stdin(pipe_of(cut)), 1).contains("lists 3 objects"));
    assert!(refusal(stripe("--layout -").stdin(pipe_of("hello\n")), 1).contains("lfs getstripe"));
}

#[test]
fn a_planned_file_grows_into_its_extensions() {
    let default = read("sel").replace("lmm_", "");
    let dir = json(stripe("--size 256M --osts 8 --layout -").stdin(pipe_of(default)));
    assert_eq!(
        bytes_by_ost(&dir),
        [(3, 128 * MIB), (4, 64 * MIB), (5, 64 * MIB)]
    );
}
