//! What the targets and their seeds share.

pub mod checkup;
pub mod mutate;
pub mod show;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::node::{Node, NodeFrame, Sample, Subsystem};
use lltop_model::status::State;

/// Parts an input that stands for several texts, such as readings in a row.
pub const BREAK: u8 = 0x0c;

pub fn parts(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(|&byte| byte == BREAK).take(4)
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// Less a last line that lacks its newline.
pub fn whole_lines(text: &[u8]) -> &[u8] {
    &text[..memchr::memrchr(b'\n', text).map_or(0, |end| end + 1)]
}

/// A choice that mutation changes, and that takes no byte from the text.
pub fn pick<T: Clone>(input: &[u8], choices: &[T]) -> T {
    choices[input.len() % choices.len()].clone()
}

/// 2027-01-15, the simulator's date.
pub fn now() -> Timestamp {
    Timestamp::constant(1_800_000_000, 0)
}

/// Writes a file for a parser that takes a path.
pub fn scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("lltop-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let path = folder.join(name);
    // Some file systems flush a file that is truncated and written again.
    let _ = std::fs::remove_file(&path);
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn node_frame(samples: impl IntoIterator<Item = Sample>) -> NodeFrame {
    let nodes = (1..).zip(samples).map(|(number, sample)| Node {
        name: format!("n{number}").into(),
        state: State::Ok,
        error: None,
        sample: Some(Arc::new(sample)),
    });
    NodeFrame {
        time: now(),
        interval_s: 10.0,
        sources: Subsystem::ALL.into(),
        nodes: nodes.collect(),
        problem: None,
    }
}
