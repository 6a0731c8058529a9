//! Node sets, group files, NID maps and the scheduler's output. A set survives folding, and no
//! name can pass for an option or reach a shell.
//!
//! The input is a node set, then a YAML file of groups. It never becomes a `groups.conf`, whose
//! commands would be run.

#![no_main]

use libfuzzer_sys::Corpus;
use lltop_collect::lookup::{listing, slurm};
use lltop_collect::nid_map::NidMap;
use lltop_fuzz::{parts, scratch_file};
use lltop_model::hostlist::fold;
use lltop_transport::hosts::{self, groups};

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let mut parts = parts(input);
    let text = &*String::from_utf8_lossy(parts.next().unwrap_or_default());
    scratch_file("groups.yaml", parts.next().unwrap_or_default());
    let config = scratch_file("groups.conf", b"[Main]\nautodir: $CFGDIR\n");
    let folder = config.parent().unwrap();
    let expand = |set| hosts::expand_with(&[set], groups::Groups::in_folders(vec![folder.into()]));

    let names = expand(text).unwrap_or_default();
    for name in &names {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:@%".contains(c);
        assert!(
            name.chars().all(is_plain) && !name.starts_with('-'),
            "{name}"
        );
    }
    let folded = fold(&names);
    if !names.is_empty() {
        assert_eq!(expand(&folded).as_ref(), Ok(&names), "{folded}");
    }

    groups::read_ini(text, &mut Default::default());
    let _ = NidMap::read(&scratch_file("map", input));
    let mut jobs = listing::parse_lines(text);
    let [job, name] = ["<", ">"].map(str::to_owned);
    jobs.extend(slurm::Marks { job, name }.parse(text));
    // Large sets are slow, and their mutations would crowd out the rest.
    match names.len() + jobs.values().map(|job| job.nodes.len()).sum::<usize>() {
        ..1000 => Corpus::Keep,
        _ => Corpus::Reject,
    }
});
