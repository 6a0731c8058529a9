//! What a user gets who cannot log in to the servers: the recording, or how to get access to it.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use lltop_engine::past::newest_live_frame;
use lltop_engine::warning::warn;
use lltop_engine::{Error, NoData};
use lltop_lustre::mounts::normalize;
use lltop_model::host_role::HostRole;
use lltop_transport::script::quote;
use nix::unistd::{Gid, Group};

use super::servers::{ServerArgs, is_path};
use crate::config::Config;

/// Where `lltop-record.service` records by default.
const PACKAGED_RECORDING: &str = "/var/log/lltop";

/// A recording that is being written, and can stand in for the servers.
pub struct StandIn {
    pub directory: PathBuf,
    /// When the period of its newest frame began.
    pub newest_start: Timestamp,
}

impl ServerArgs {
    /// The recording to use after `error`, if no server let this user in while the recorder still
    /// reads them. Otherwise it returns the error, with any recording that the user could read.
    pub fn recording_after(&self, error: Error, may_replace: bool) -> anyhow::Result<StandIn> {
        let Error::NoData(NoData::HostsFailed {
            is_locked_out,
            failures,
            ..
        }) = &error
        else {
            return Err(error.into());
        };
        let Some(directory) = self.own_recording() else {
            return Err(
                match lltop_store::is_recording(PACKAGED_RECORDING.as_ref()) {
                    true => with_pointer(error.into(), PACKAGED_RECORDING.as_ref()),
                    false => error.into(),
                },
            );
        };
        let may_replace = may_replace && *is_locked_out && self.reading.source == HostRole::Servers;
        let Some(newest_start) = may_replace.then(|| newest_live_frame(&directory)).flatten()
        else {
            return Err(with_pointer(error.into(), &directory));
        };
        let cause = failures.values().flatten().next();
        warn(format_args!(
            "cannot log in to the servers{}, so this is from the recording in {}",
            cause
                .map(|(host, why)| format!(" ({host}: {why})"))
                .unwrap_or_default(),
            directory.display()
        ));
        Ok(StandIn {
            directory,
            newest_start,
        })
    }

    /// The recording of the very file system that was asked for. Named servers may be of any.
    fn own_recording(&self) -> Option<PathBuf> {
        let site = &self.connection.site;
        let config = site.load().ok()?.0;
        let mount = match &self.targets[..] {
            [] if site.fs.is_some() || config.has_hosts() => return config.own_recording(),
            [] => lltop_collect::discover::mounted().pop()?.mount,
            [only] if is_path(only) => normalize(&std::path::absolute(only).ok()?),
            _ => return None,
        };
        Config::of_mount(site.config.as_deref(), &mount)?.own_recording()
    }
}

/// Adds the file systems' recordings to the error of a run that could read none of them.
pub fn offer_recordings(error: Error, file_systems: &[(String, ServerArgs)]) -> anyhow::Error {
    if !matches!(error, Error::NoData(_) | Error::NoFileSystem(_)) {
        return error.into();
    }
    let recordings = file_systems.iter().filter_map(|(_, it)| it.own_recording());
    recordings.fold(error.into(), |error, it| with_pointer(error, &it))
}

fn with_pointer(error: anyhow::Error, directory: &Path) -> anyhow::Error {
    let shown = quote(&directory.to_string_lossy()).to_string();
    let is_denied = |why: io::Error| why.kind() == io::ErrorKind::PermissionDenied;
    if directory.read_dir().is_err_and(is_denied) {
        let group = directory.metadata().ok().map(|it| Gid::from_raw(it.gid()));
        let group = group.and_then(|gid| Group::from_gid(gid).ok()?);
        let access = match group.filter(|group| group.gid.as_raw() != 0) {
            Some(group) => format!("to join the group {}", group.name),
            None => "for permission to read it".to_owned(),
        };
        anyhow::anyhow!(
            "{error}\nThe recording in {shown} needs no login on the servers; ask {access}"
        )
    } else if lltop_store::is_recording(directory) {
        anyhow::anyhow!("{error}\nA recording needs no login on the servers: lltop replay {shown}")
    } else {
        error
    }
}
