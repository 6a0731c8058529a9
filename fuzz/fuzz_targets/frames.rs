//! A recorded frame of load or of nodes, as it is behind the checksums. What can be read can be
//! shown, and recorded again.

#![no_main]

use lltop_fuzz::{mutate, show};
use lltop_model::frame::Frame;
use lltop_model::node::NodeFrame;
use lltop_model::query::{self, Query};
use lltop_model::timeline::HistoryItem;
use lltop_store::Subject;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::by(mutate::value, data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A mutation that changes the length nearly always breaks the frame, so content picks the view.
    let picker = &input[..crc32fast::hash(input) as usize % (input.len() + 1)];
    let version = [1, Frame::VERSION][picker.len() % 2];
    if let Ok(frame) = Frame::decode(version, input) {
        show::load(picker, &frame);
        let again = recorded_again(&frame);
        let bytes = |frame| {
            let load = query::run(frame, &Query::default()).total.load;
            (load.read_bytes.delta, load.write_bytes.delta)
        };
        assert_eq!(bytes(&frame), bytes(&again));
    }
    if let Ok(frame) = NodeFrame::decode(1, input) {
        show::nodes(picker, &frame);
        assert_eq!(recorded_again(&frame).nodes.len(), frame.nodes.len());
    }
});

fn recorded_again<F: Subject + HistoryItem>(frame: &F) -> F {
    let _ = (frame.mark(), frame.size_bytes());
    F::decode(F::VERSION, &frame.encode().unwrap()).unwrap()
}
