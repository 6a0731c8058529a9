//! The parameters of one `lctl get_param`, by name and by the parts of their names.

use std::collections::BTreeMap;

use lltop_lustre::import::DeviceName;
use lltop_lustre::name::TargetName;
use lltop_lustre::{mounts, param};

#[derive(Debug, Clone, Default)]
pub struct Params(BTreeMap<String, String>);

/// `<kind>.<device>.<key>`, for devices without a dot in their name.
#[derive(Debug, Clone, Copy)]
pub struct DeviceParam<'a> {
    pub kind: &'a str,
    pub device: &'a str,
    pub key: &'a str,
    pub value: &'a str,
}

impl Params {
    pub fn parse(text: &str) -> Self {
        Self(
            param::parse(text)
                .into_iter()
                .map(|param| (param.name, param.value))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim())
    }

    pub fn iter(&self) -> impl Iterator<Item = DeviceParam<'_>> {
        self.0.iter().filter_map(|(name, value)| {
            let (kind, rest) = name.split_once('.')?;
            let (device, key) = rest.split_once('.')?;
            Some(DeviceParam {
                kind,
                device,
                key,
                value: value.trim(),
            })
        })
    }

    pub fn with_key<'a>(&'a self, key: &'a str) -> impl Iterator<Item = DeviceParam<'a>> {
        self.iter().filter(move |param| param.key == key)
    }
}

impl<'a> DeviceParam<'a> {
    /// The target that an `osc`, `mdc` or `osp` device leads to.
    pub fn target(&self) -> Option<&'a str> {
        DeviceName::parse(self.device).map(|device| device.target)
    }

    /// An MDS's connection, which is listed among a client's.
    pub fn is_of_server(&self) -> bool {
        DeviceName::parse(self.device).is_some_and(|device| device.instance.is_none())
    }

    pub fn fs(&self) -> Option<&'a str> {
        if let Some(device) = DeviceName::parse(self.device) {
            return Some(device.name.fs);
        }
        if let Some(target) = TargetName::parse(self.device) {
            return Some(target.fs);
        }
        if let Some(mdt) = self.device.strip_suffix("-mdtlov") {
            return mdt.rsplit_once('-').map(|(fs, _)| fs);
        }
        let (name, _) = mounts::split_instance(self.device)?;
        Some(name.strip_suffix("-clilov").unwrap_or(name))
    }
}
