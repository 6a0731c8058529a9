//! Recordings with sound checksums around frames that are past a limit, or are no frames.

use lltop_model::timeline::{HistoryItem, Mark};
use lltop_store::{Options, Subject, Writer, pack};
use serde_json::json;
use tempfile::tempdir;

use super::*;

struct Forged<const OF_NODES: bool>;

impl<const OF_NODES: bool> HistoryItem for Forged<OF_NODES> {
    fn mark(&self) -> Mark {
        Mark {
            time: Some(jiff::Timestamp::constant(1_800_000_000, 0)),
            span_s: Some(10.0),
            bytes_per_s: None,
            req_per_s: None,
            complete: true,
        }
    }

    fn size_bytes(&self) -> usize {
        0
    }
}

impl<const OF_NODES: bool> Subject for Forged<OF_NODES> {
    const TOPIC: &'static str = if OF_NODES { "nodes" } else { "load" };
    const VERSION: u8 = 1;

    fn encode(&self) -> Result<Vec<u8>, lltop_store::FrameError> {
        pack(&json!({"op_order": vec!["a"; 257]}))
    }

    fn decode(_: u8, _: &[u8]) -> Result<Self, lltop_store::FrameError> {
        Ok(Self)
    }
}

fn record(frame: impl Subject, directory: &Path) {
    let mut writer = Writer::new(Options::new(directory));
    (0..40).for_each(|sequence| writer.write(sequence, &frame).expect("a scratch file"));
    writer.close().expect("a scratch file");
}

#[test]
fn a_recording_without_a_readable_frame_is_one_error() {
    let (load, nodes) = (tempdir().unwrap(), tempdir().unwrap());
    record(Forged::<false>, load.path());
    record(Forged::<true>, nodes.path());
    let page = nodes.path().join("page.html");
    for (words, directory, cause) in [
        ("replay @", &load, "limit of 256 operations"),
        ("replay @ --summary", &load, "limit of 256 operations"),
        ("report @ -o @", &load, "limit of 256 operations"),
        ("replay @", &nodes, "missing field"),
    ] {
        let output = run(words, &[directory.path(), &page]);
        let said = stderr(&output);
        assert_eq!(
            (output.status.code(), said.lines().count()),
            (Some(1), 1),
            "{words}: {said}"
        );
        assert!(said.contains(cause), "{words}: {said}");
    }
}

#[test]
fn a_file_of_unreadable_frames_is_given_up_and_costs_no_other() {
    let directory = tempdir().unwrap();
    record(Forged::<false>, directory.path());
    let output = run("replay @ @ --format json", &[directory.path(), &format_1()]);
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 3);
    assert_eq!(
        stderr(&output)
            .matches("none of 16 frames could be read")
            .count(),
        1
    );
}
