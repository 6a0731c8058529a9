//! Which sources each kind of host has.

use std::time::Duration;

use super::attributes::AttributeSource;
use super::clients::ClientSource;
use super::disks::DiskSource;
use super::export_commands;
use super::health::HealthSource;
use super::jobs::JobSource;
use super::log_events::LogEventSource;
use super::sample::ServerSample;
use super::settings::SourceSettings;
use super::usage::UsageSource;
use crate::driver::plan::CommandPlan;
use crate::driver::remedy::HostKind;
use crate::driver::source::{ReadSource, Source};
use crate::reduce;

/// An optional source that a server reads between its counters.
pub(crate) type BackgroundSource = dyn ReadSource<Sample = ServerSample>;

/// Optional `lctl get_param` reads that go into the same request as a server's exports. They must
/// be quick. The parser of the exports reads their output, as it does in saved text.
pub(crate) fn attached() -> Vec<Box<dyn Source>> {
    vec![Box::new(AttributeSource), Box::new(DiskSource)]
}

/// Optional reads that may be slow, or that have a parser of their own.
pub(crate) fn background(settings: &SourceSettings) -> Vec<Box<BackgroundSource>> {
    let mut sources: Vec<Box<BackgroundSource>> = vec![
        Box::new(HealthSource::new(settings)),
        Box::new(LogEventSource::new(settings)),
    ];
    if let Some(interval) = settings.usage_interval {
        sources.push(Box::new(UsageSource::new(interval, settings)));
    }
    sources
}

/// Every command that the load views may run on a server.
pub fn server_plan(reduce: reduce::Mode) -> CommandPlan {
    let settings = SourceSettings {
        usage_interval: Some(Duration::MAX),
        is_persistent: true,
        reduce,
        ..SourceSettings::default()
    };
    let mut commands = Vec::from_iter(attached().iter().flat_map(|it| it.commands()));
    commands.extend(export_commands::all());
    commands.extend(JobSource::new(&"".into(), &settings).commands());
    commands.extend(background(&settings).iter().flat_map(|it| it.commands()));
    CommandPlan::new(HostKind::Server, commands).selectable("clients,jobs")
}

/// Every command that the load views may run on a client.
pub fn client_plan() -> CommandPlan {
    let source = ClientSource::new("".into(), &SourceSettings::default(), Default::default());
    CommandPlan::new(HostKind::Client, source.commands())
}
