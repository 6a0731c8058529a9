//! The default stripe size and count of a file system.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lltop_collect::discover;
use lltop_lustre::layout::setstripe::Defaults;
use lltop_lustre::{mounts, param};
use lltop_transport::local;

/// How long any local program may take.
pub const TIMEOUT: Duration = Duration::from_secs(10);

/// The mount point of this machine's Lustre file system, if it has exactly one.
pub fn only_mount() -> Option<PathBuf> {
    let table = std::fs::read("/proc/mounts").ok()?;
    let mounts = mounts::parse(&String::from_utf8_lossy(&table));
    let mut clients = mounts
        .iter()
        .filter_map(|it| Some((it.client()?.fs, &it.point)));
    let (fs, point) = clients.next()?;
    clients.all(|(other, _)| other == fs).then(|| point.into())
}

/// The MDS takes these from `lov.*`, and not from the directory, once a layout is given at all.
pub async fn read(path: &Path) -> Defaults {
    let Ok(fs) = discover::find(path).await else {
        return Defaults::default();
    };
    let words = [
        "get_param",
        "lov.*.stripesize",
        "lov.*.stripecount",
        "version",
    ];
    let output = local::run("lctl", &words, TIMEOUT).await;
    let params = output.map_or(Vec::new(), |output| param::parse(&output.text()));
    let device = format!("lov.{}-clilov-", fs.name);
    let value = |key: &str| {
        let mut own = params
            .iter()
            .filter(|param| param.name.starts_with(&device));
        Some(own.find(|param| param.name.ends_with(key))?.value.trim())
    };
    let version = params.iter().find(|param| param.name == "version");
    let version = version.and_then(|param| {
        let mut numbers = param.value.trim().split('.').map(str::parse::<u32>);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    });
    let stripe_size = value(".stripesize").and_then(|text| text.parse().ok());
    // Some versions print -1 without its sign, and 0 means one stripe.
    let stripe_count = value(".stripecount").and_then(|text| match text.parse() {
        Ok(0) => Some(1),
        Ok(0xffff) => Some(-1),
        count => count.ok(),
    });
    Defaults {
        stripe_size: stripe_size.filter(|&size| size > 0),
        stripe_count,
        inherits_mdt_extent: version.map(|version| version < (2, 17)),
    }
}
