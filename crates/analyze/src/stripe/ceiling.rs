//! The best that one client can do when it reads a whole file.

use lltop_lustre::layout::{Layout, Spread};

/// Bytes a second, both above zero.
#[derive(Debug, Clone, Copy)]
pub struct Bandwidth {
    pub ost: u64,
    pub client: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ceiling {
    /// The OSTs in use together, or the client where that is less.
    pub bytes_per_s: u64,
    pub osts: usize,
    pub read_s: f64,
    /// Above `read_s` where the bytes lie unevenly.
    pub busiest_ost_s: f64,
}

impl Ceiling {
    /// That of the widest whole mirror, since a read uses one copy. `None` where no mirror
    /// holds the whole file, or none of it is on an OST.
    pub fn of(layout: &Layout, size: u64, bandwidth: Bandwidth) -> Option<Self> {
        let widest = layout
            .mirrors()
            .map(|mirror| Spread::of(mirror, size))
            .filter(|spread| spread.unplaced_bytes == 0)
            .max_by_key(|spread| spread.bytes_by_ost.len())?;
        let (_, most) = widest.busiest()?;
        let osts = widest.bytes_by_ost.len();
        let bytes_per_s = bandwidth
            .ost
            .saturating_mul(osts as u64)
            .min(bandwidth.client);
        Some(Self {
            bytes_per_s,
            osts,
            read_s: size as f64 / bytes_per_s as f64,
            busiest_ost_s: most as f64 / bandwidth.ost as f64,
        })
    }
}
