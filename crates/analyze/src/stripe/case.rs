//! The input of the rules on layouts.

use std::collections::BTreeMap;

use lltop_lustre::layout::{Component, Layout};
use lltop_model::observation::{LayoutMethod, NewLayout};

/// How full one OST is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OstSpace {
    /// From 0 to 1.
    pub used_ratio: f64,
    /// What users can still write.
    pub available_bytes: u64,
    /// Whether the MDS may create objects on it.
    pub takes_objects: bool,
}

/// A layout, and what is known of its file and file system.
#[derive(Debug, Clone, Copy)]
pub(super) struct LayoutCase<'a> {
    pub layout: &'a Layout,
    /// The objects exist, so a change means moving data.
    pub exists: bool,
    pub size: Option<u64>,
    pub transfer_size: Option<u64>,
    pub ost_count: Option<u32>,
    /// By OST index. Empty if unknown.
    pub space: &'a BTreeMap<u32, OstSpace>,
}

impl LayoutCase<'_> {
    pub fn is_mirrored(&self) -> bool {
        self.layout.mirrors().nth(1).is_some()
    }

    /// The components with objects that the file reaches.
    pub fn in_use(&self) -> impl Iterator<Item = &Component> {
        let reached = self.size.unwrap_or(u64::MAX).max(1);
        let placed = self.layout.current().filter(|it| !it.osts.is_empty());
        placed.filter(move |it| it.start < reached)
    }

    /// A layout with `stripe_count` objects, and the stripe size and pool of `like`.
    pub fn new_layout(&self, like: &Component, stripe_count: u64) -> NewLayout {
        NewLayout {
            method: match (self.exists, self.is_mirrored()) {
                (false, _) => LayoutMethod::Create,
                (true, true) => LayoutMethod::AddMirror,
                (true, false) => LayoutMethod::Migrate,
            },
            stripe_count,
            is_overstriped: false,
            stripe_bytes: like.stripe_size,
            osts: Vec::new(),
            pool: like.pool.clone(),
        }
    }
}
