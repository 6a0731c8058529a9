//! Live frames of load from clients.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::frame::Frame;

use super::options::LoadOptions;
use crate::clients::assembler::ClientAssembler;
use crate::clients::identity::RecentMounts;
use crate::driver::hosts::HostTable;
use crate::driver::periodic::{Driver, FrameBuilder};
use crate::driver::remedy::HostKind;
use crate::driver::sampler::SingleSource;
use crate::driver::shell::HostShell;
use crate::nid_map::NidMap;
use crate::sources::clients::{ClientSample, ClientSource};
use crate::sources::list;

/// A host whose name in the output may differ from its address, as that of this machine does.
#[derive(Debug, Clone)]
pub struct NamedHost {
    /// What the output calls it.
    pub name: String,
    /// What the remote shell connects to.
    pub host: String,
}

impl From<String> for NamedHost {
    fn from(host: String) -> Self {
        Self {
            name: host.clone(),
            host,
        }
    }
}

/// Starts reading the clients. `nid_map` names their servers.
pub fn clients(hosts: &[NamedHost], nid_map: NidMap, options: &LoadOptions) -> Driver<Frame> {
    let (settings, sightings) = (options.source_settings(), RecentMounts::default());
    let plan = Arc::new(list::client_plan());
    let samplers = hosts.iter().map(|client| {
        let name = Arc::<str>::from(client.name.as_str());
        let source = ClientSource::new(name.clone(), &settings, sightings.clone());
        let shell = HostShell::new(&options.connector, &client.host, plan.clone());
        (name, SingleSource::new(source, shell))
    });
    let assembler = ClientAssembler::new(Some(options.interval.as_secs_f64()), nid_map);
    Driver::start(
        assembler,
        samplers.collect(),
        options.interval,
        options.first_frame,
    )
}

impl FrameBuilder for ClientAssembler {
    const KIND: HostKind = HostKind::Client;
    type Sample = ClientSample;
    type Sampler = SingleSource<ClientSource>;
    type Frame = Frame;

    fn hosts(&self) -> &HostTable {
        &self.hosts
    }

    fn hosts_mut(&mut self) -> &mut HostTable {
        &mut self.hosts
    }

    fn add(
        &mut self,
        host: &Arc<str>,
        (deltas, fetch_s): ClientSample,
        now_s: f64,
    ) -> Vec<Arc<str>> {
        ClientAssembler::add(self, host, deltas, Some(fetch_s), now_s);
        Vec::new()
    }

    fn frame(&mut self, now_s: f64, time: Timestamp) -> Frame {
        ClientAssembler::frame(self, now_s, Some(time))
    }
}
