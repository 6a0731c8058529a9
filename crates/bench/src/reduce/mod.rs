//! Reducing on the server: what the filter saves and costs, and the largest site through it.

pub mod filter;
pub mod site;
mod take;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use lltop_testkit::Programs;

use crate::live::Frames;

/// A live lltop whose remote shell is the program `remote` of `programs`.
struct Watch {
    frames: Frames,
    /// Bytes written and requests, over all frames so far.
    sums: [u64; 2],
}

impl Watch {
    fn start(lltop: &Path, programs: &Programs, flags: &str) -> Result<Self> {
        let mut command = Command::new(lltop);
        command
            .args("--numeric --no-sudo --reduce always --timeout 120".split(' '))
            .args(["--remote-shell", "remote"])
            .args(flags.split(' '))
            .env("PATH", programs.path())
            .env("FOLDER", programs.folder());
        Ok(Self {
            frames: Frames::start(&mut command)?,
            sums: [0; 2],
        })
    }

    fn frame(&mut self) -> Result<serde_json::Value> {
        let frame = self.frames.next()?;
        for (sum, figure) in self.sums.iter_mut().zip(["write_bytes", "req"]) {
            *sum += frame["total"]["delta"][figure].as_u64().unwrap_or(0);
        }
        Ok(frame)
    }
}
