//! Splits a file by host, if clush or pdsh put the output of several hosts into it.

use lltop_lustre::param;
use lltop_lustre::stats::starts_with_digits;
use lltop_transport::saved::{Headings, is_rule, split_host_prefix};

/// The file's form is decided at the first parameter, since many of Lustre's own lines look like `host: text`.
#[derive(Debug)]
pub(super) enum Splitter {
    Undecided(Headings),
    Plain,
    /// With the host of the last line.
    Prefixed(String),
    /// `clush -b` or `dshbak`, below this heading.
    Headed(Headings, String),
}

impl Default for Splitter {
    fn default() -> Self {
        Self::Undecided(Headings::default())
    }
}

impl Splitter {
    pub fn is_decided(&self) -> bool {
        !matches!(self, Self::Undecided(_))
    }

    /// Hands whole lines to `take`, with their host if the file names one.
    pub fn split<E>(
        &mut self,
        mut text: &[u8],
        mut take: impl FnMut(Option<&str>, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(end) = memchr::memchr(b'\n', text) {
            let (line, rest) = text.split_at(end + 1);
            let bare = &line[..end];
            let prefixed =
                || split_host_prefix(bare).map(|(host, own)| (host, &line[end - own.len()..]));
            match self {
                Self::Plain => return take(None, text),
                Self::Undecided(headings) => {
                    if let Some(host) = headings.feed(bare) {
                        *self = Self::Headed(Headings::default(), host);
                    } else if prefixed().is_some_and(|(_, own)| param::header(own).is_some()) {
                        *self = Self::Prefixed(String::new());
                        continue;
                    } else if param::header(bare).is_some() {
                        *self = Self::Plain;
                        continue;
                    } else {
                        take(None, line)?;
                    }
                }
                Self::Prefixed(last) => match prefixed() {
                    Some((host, own)) => {
                        host.clone_into(last);
                        take(Some(host), own)?;
                    }
                    // A line that a terminal wrapped has no prefix. It shows that the one before is truncated.
                    None if starts_with_digits(bare) => take(Some(last), line)?,
                    None => {}
                },
                Self::Headed(headings, host) => match headings.feed(bare) {
                    Some(next) => *host = next,
                    None if is_rule(bare) => {}
                    None => take(Some(host), line)?,
                },
            }
            text = rest;
        }
        Ok(())
    }
}
