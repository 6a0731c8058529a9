//! The collector of either source, behind one face.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_collect::clients;
use lltop_collect::live::{self, Trouble, Update};

pub enum Collector {
    Servers(Box<live::Collector>),
    Clients(Box<clients::Collector>),
}

impl From<live::Collector> for Collector {
    fn from(collector: live::Collector) -> Self {
        Self::Servers(Box::new(collector))
    }
}

impl From<clients::Collector> for Collector {
    fn from(collector: clients::Collector) -> Self {
        Self::Clients(Box::new(collector))
    }
}

impl Collector {
    /// Safe to cancel.
    pub async fn next(&mut self) -> Update {
        match self {
            Self::Servers(collector) => collector.next().await,
            Self::Clients(collector) => collector.next().await,
        }
    }

    pub fn progress(&self) -> String {
        match self {
            Self::Servers(collector) => collector.progress(),
            Self::Clients(collector) => collector.progress(),
        }
    }

    pub fn troubles(&self) -> &BTreeMap<Arc<str>, Trouble> {
        match self {
            Self::Servers(collector) => collector.troubles(),
            Self::Clients(collector) => collector.troubles(),
        }
    }
}
