//! A node's answers in a row: `/proc`, `/sys` and `lctl`. No figure is infinite.

#![no_main]

use lltop_collect::nodes::NodeReader;
use lltop_fuzz::{node_frame, parts, show};
use lltop_model::node::Subsystem;

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut reader = NodeReader::new(&Subsystem::ALL);
    let answers = (0..).zip(parts(input));
    let frame = node_frame(answers.filter_map(|(at, text)| reader.take(text, at as f64 * 10.0)));
    for node in &frame.nodes {
        for row in Subsystem::ALL
            .into_iter()
            .flat_map(|source| node.rows(source))
        {
            for column in row.source.columns() {
                let figure = row.get(column);
                assert!(figure.is_none_or(f64::is_finite), "{column:?}: {figure:?}");
            }
        }
    }
    show::nodes(input, &frame);
});
