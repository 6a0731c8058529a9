//! JSON against its schema, and the fields and columns that were released.

use std::collections::BTreeSet;
use std::process::Command;

use lltop_testkit::run::json_lines;

use crate::samples::Samples;
use crate::schema::Schema;
use crate::{golden, stdout};

fn check(output: &str) {
    let (samples, schema) = (Samples::new(), Schema::read(output));
    let mut found = BTreeSet::from_iter(schema.words().map(|word| format!("word {word}")));
    for mut command in samples.commands(output) {
        for document in json_lines(&stdout(command.args(["--format", "json"]))) {
            let faults = schema.faults(&document);
            assert!(faults.is_empty(), "{command:?}: {faults:#?}");
            let fields = schema.fields(&document).described.into_iter();
            found.extend(fields.map(|path| format!("json {path}")));
        }
    }
    let has_csv = |command: &Command| command.get_args().all(|arg| arg != "--details");
    for mut command in samples.commands(output).into_iter().filter(has_csv) {
        let text = stdout(command.args(["--format", "csv"]));
        let heading = text.lines().next().unwrap_or_default();
        found.extend(heading.split(',').map(|column| format!("csv {column}")));
    }
    golden::hold(output, found);
}

#[test]
fn load() {
    check("load");
}

#[test]
fn why() {
    check("why");
}

#[test]
fn compare() {
    check("compare");
}

#[test]
fn files() {
    check("files");
}

#[test]
fn ps() {
    check("ps");
}

#[test]
fn usage() {
    check("usage");
}

#[test]
fn job() {
    check("job");
}

#[test]
fn doctor() {
    check("doctor");
}

#[test]
fn logs() {
    check("logs");
}

#[test]
fn nodes() {
    check("nodes");
}

#[test]
fn stripe() {
    check("stripe");
}

#[test]
fn map() {
    check("map");
}

/// No sample prints every kind.
#[test]
fn each_kind_has_the_name_that_its_schema_gives() {
    use lltop_model::observation::ObservationKind::{self, *};

    #[rustfmt::skip]
    let verdicts = [
        ClientFault, Maintenance, Hotspot, ServerDown, Network, ResendLoop, StorageFailed, MountFailed,
        Lbug, StalledThreads, Checksum,
    ];
    for (output, list, names) in [
        (
            "load",
            "findings",
            &ObservationKind::FINDINGS.map(ObservationKind::name)[..],
        ),
        ("logs", "verdicts", &verdicts.map(ObservationKind::name)),
    ] {
        let field = format!("/properties/{list}/items/properties/kind=");
        let words = Vec::from_iter(Schema::read(output).words());
        let promised = words.iter().filter_map(|word| word.strip_prefix(&field));
        assert_eq!(Vec::from_iter(promised), names);
    }
}
