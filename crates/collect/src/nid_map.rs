//! The site's table of which host each NID belongs to.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use lltop_lustre::nid::Nid;
use lltop_transport::{hosts, memory, saved};

const MAX_NIDS: usize = 1_000_000;
const MAX_FILE_BYTES: usize = 64 << 20;
/// How many NIDs are added between two checks of the free memory.
const NIDS_PER_CHECK: usize = 4096;

/// Why a NID map or one of its entries was rejected.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file could not be read, or memory ran out.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A range or a name is not valid.
    #[error(transparent)]
    Name(#[from] hosts::Error),
    /// A line does not have two words.
    #[error("expected a NID and a host with a blank between, as in `2049@kfi oss1`")]
    NotAPair,
    /// The two ranges have these different lengths.
    #[error("{0} NIDs cannot pair with {1} hosts")]
    UnequalRanges(usize, usize),
    /// The map is over its size limit.
    #[error("the map has more than the limit of {MAX_NIDS} NIDs")]
    TooManyNids,
    /// The first word is not a NID.
    #[error("{0} is not a NID; the NID comes first, with its network, as in 2049@kfi")]
    NotANid(String),
    /// A NID, and the two hosts that it is given to.
    #[error("{0} is given to both {1} and {2}")]
    Conflict(String, Box<str>, String),
    /// The file has no text.
    #[error("it is empty; write lines such as `2049@kfi oss1`")]
    Empty,
    /// An error in the line with this number.
    #[error("line {0}: {1}")]
    Line(usize, Box<Error>),
}

/// The hosts of NIDs that are not ssh addresses. A clone shares the entries.
#[derive(Debug, Clone, Default)]
pub struct NidMap {
    hosts: Arc<HashMap<Box<str>, Box<str>>>,
    /// It counts repeated NIDs too, because each takes time.
    nids_written: usize,
}

impl NidMap {
    /// Reads lines of `NID HOST`. `#` starts a comment.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut map = Self::default();
        let text = saved::read_text(path, MAX_FILE_BYTES)?;
        for (number, line) in (1..).zip(text.lines()) {
            map.insert_line(line)
                .map_err(|error| Error::Line(number, Box::new(error)))?;
        }
        // Comments alone are a site's placeholder; no text at all is more likely a failed copy.
        if text.trim().is_empty() {
            return Err(Error::Empty);
        }
        Ok(map)
    }

    fn insert_line(&mut self, line: &str) -> Result<(), Error> {
        let entry = line.split('#').next().unwrap_or_default();
        match entry.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [nids, hosts] => self.insert(nids, hosts),
            _ => Err(Error::NotAPair),
        }
    }

    /// Adds entries. Both arguments may hold ranges, which pair in the order written. One host may have many NIDs.
    pub fn insert(&mut self, nids: &str, hosts: &str) -> Result<(), Error> {
        let (nids, hosts) = (
            hosts::expand_in_order(nids)?,
            hosts::expand_in_order(hosts)?,
        );
        if hosts.len() != 1 && hosts.len() != nids.len() {
            return Err(Error::UnequalRanges(nids.len(), hosts.len()));
        }
        if self.nids_written + nids.len() > MAX_NIDS {
            return Err(Error::TooManyNids);
        }
        let entries = Arc::make_mut(&mut self.hosts);
        for (nid, host) in nids.iter().zip(hosts.iter().cycle()) {
            self.nids_written += 1;
            if self.nids_written.is_multiple_of(NIDS_PER_CHECK) {
                memory::ensure_room_to_grow()?;
            }
            let key = canonical(nid).ok_or_else(|| Error::NotANid(nid.clone()))?;
            if let Some(other) = entries
                .insert(key.into(), host.as_str().into())
                .filter(|other| **other != **host)
            {
                return Err(Error::Conflict(nid.clone(), other, host.clone()));
            }
        }
        Ok(())
    }

    /// Adds the entries of `other`, which replace those for the same NIDs.
    pub fn extend(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            Arc::make_mut(&mut self.hosts).extend(Arc::unwrap_or_clone(other.hosts));
        }
    }

    /// The host as it was written, which may be `user@host`.
    pub fn host_of(&self, nid: &str) -> Option<&str> {
        self.hosts
            .get(nid)
            .or_else(|| self.hosts.get(canonical(nid)?.as_str()))
            .map(AsRef::as_ref)
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty()
    }
}

/// A NID as Lustre prints it: `tcp` for `tcp0`, and IPv6 in its short form.
fn canonical(nid: &str) -> Option<String> {
    let lower = nid.to_ascii_lowercase();
    let nid = Nid::parse(&lower)?;
    let network = nid
        .network
        .strip_suffix('0')
        .filter(|rest| *rest == nid.network_type());
    let address = nid
        .ip()
        .map_or_else(|| nid.address.to_owned(), |ip| ip.to_string());
    Some(format!("{address}@{}", network.unwrap_or(nid.network)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(lines: &[&str]) -> Result<NidMap, Error> {
        let mut map = NidMap::default();
        lines.iter().try_for_each(|line| map.insert_line(line))?;
        Ok(map)
    }

    #[test]
    fn ranges_pair_in_the_order_written() {
        let map = map(&[
            "# servers",
            "[9,4-5]@kfi\toss[01-03] # rack 1",
            "",
            "192.0.2.[1-2]@O2IB0 mds1",
        ])
        .unwrap();
        assert_eq!(map.host_of("9@kfi"), Some("oss01"));
        assert_eq!(map.host_of("5@kfi"), Some("oss03"));
        assert_eq!(map.host_of("192.0.2.2@o2ib"), Some("mds1"));
        assert_eq!(map.host_of("192.0.2.2@o2ib10"), None);
        assert_eq!(map.host_of("9@gni"), None);
    }

    #[test]
    fn a_wrong_entry_names_its_cause() {
        for (lines, cause) in [
            (&["oss1 1@kfi"][..], "the NID comes first"),
            (&["[1-3]@kfi oss[1-2]"], "3 NIDs cannot pair with 2 hosts"),
            (&["1@kfi oss1", "1@kfi0 oss2"], "both oss1 and oss2"),
            (&["1@kfi -oProxyCommand"], "may not start with '-'"),
            (&["1@kfi,oss1"], "a blank between"),
        ] {
            let error = map(lines).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
