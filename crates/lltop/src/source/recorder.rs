//! A recorder whose troubles reach the user.

use std::sync::Arc;

use lltop_store::{Options, Subject};

use super::Purpose;
use crate::failure::warn;

pub struct Recorder<F> {
    recorder: lltop_store::Recorder<F>,
    was_recording: bool,
}

impl<F: Subject> Recorder<F> {
    pub fn start(options: Options) -> std::io::Result<Self> {
        Ok(Self {
            recorder: lltop_store::Recorder::start(options)?,
            was_recording: true,
        })
    }

    pub fn record(&self, frame: Arc<F>) {
        self.recorder.record(frame);
    }

    /// A line for the next frame. Without a screen, stderr is told when recording stops or resumes.
    pub fn trouble(&mut self, purpose: Purpose) -> Option<String> {
        let (is_recording, trouble) = (self.recorder.is_recording(), self.recorder.trouble()?);
        let is_news = std::mem::replace(&mut self.was_recording, is_recording) != is_recording;
        if is_news && purpose != Purpose::Screen {
            warn(&trouble);
        }
        Some(trouble)
    }

    /// The error says what was lost during the whole run.
    pub fn finish(self) -> anyhow::Result<()> {
        self.recorder.finish().map_err(anyhow::Error::msg)
    }
}
