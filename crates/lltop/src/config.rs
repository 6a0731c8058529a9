//! The TOML configuration: the system's file, then the user's.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use lltop_collect::nid_map::NidMap;
use lltop_collect::{discover, reduce};
use lltop_model::text::shorten;
use lltop_model::units::parse_duration;
use lltop_transport::{hosts, saved};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::failure::usage;

const SYSTEM_FILE: &str = "/etc/lltop/config.toml";
/// `lltop@NAME.service` records into this path, followed by the name.
const UNIT_RECORDING: &str = "/var/log/lltop-";
const MAX_FILE_BYTES: usize = 4 << 20;
/// Messages quote keys and values, which may be of any length.
const MAX_MESSAGE_CELLS: usize = 600;

/// The keys of a file's top level, and of each `[fs.NAME]`. A new key needs a field here and a
/// mention in [`Config::merged_over`].
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// Node sets, not yet expanded.
    #[serde(default, deserialize_with = "one_or_many")]
    pub servers: Option<Vec<String>>,
    pub mount: Option<PathBuf>,
    /// Node sets, not yet expanded.
    #[serde(default, deserialize_with = "one_or_many")]
    pub clients: Option<Vec<String>>,
    pub user: Option<User>,
    pub remote_shell: Option<RemoteShell>,
    pub sudo: Option<bool>,
    pub persist: Option<bool>,
    #[serde(default, deserialize_with = "reduce_mode")]
    pub reduce: Option<reduce::Mode>,
    pub fanout: Option<NonZeroUsize>,
    #[serde(default, deserialize_with = "duration")]
    pub timeout: Option<Duration>,
    pub nid_map: Option<NidMapSource>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub jobid_formats: Option<Vec<String>>,
    pub scheduler: Option<String>,
    pub recording: Option<PathBuf>,
    /// The exporter's address, not yet checked.
    pub listen: Option<String>,
    /// The defaults of view options, not yet checked.
    #[serde(default)]
    pub view: toml::Table,
    pub doctor: Option<lltop_doctor::Thresholds>,
    pub findings: Option<lltop_analyze::load::Settings>,
    #[serde(default)]
    fs: BTreeMap<String, Config>,
    /// The files that were read.
    #[serde(skip)]
    files: Vec<String>,
    /// `recording` comes from the top level, and may be of another file system than this section.
    #[serde(skip)]
    has_foreign_recording: bool,
}

impl Config {
    /// The settings for the file system `fs`, or the top-level ones. `only` replaces both files.
    /// A file system that is mounted here needs no section.
    pub fn load(only: Option<&Path>, fs: Option<&str>) -> anyhow::Result<Self> {
        let paths = only.map_or_else(usual_files, |path| vec![path.to_owned()]);
        let mut config = Self::default();
        for path in &paths {
            let text = match saved::read_text(path, MAX_FILE_BYTES) {
                Err(error) if only.is_none() && is_absent(path, &error) => continue,
                text => text.map_err(|error| usage(format!("{}: {error}", path.display())))?,
            };
            tracing::info!(path = %path.display(), "reading the configuration");
            config = Self::parse(&text, path)?.merged_over(config);
            config.files.push(path.display().to_string());
        }
        let Some(name) = fs else {
            return Ok(config);
        };
        let is_only = !config.has_hosts() && config.fs.keys().eq([name]);
        let section = config.fs.remove(name).or_else(|| {
            let mount = Some(only_mount_named(name)?);
            Some(Self {
                mount,
                ..Self::default()
            })
        });
        match section {
            Some(mut section) => {
                if section.recording.is_none() && only.is_none() {
                    section.recording = recording_of_unit(name);
                }
                Ok(Self {
                    has_foreign_recording: section.recording.is_none() && !is_only,
                    ..section.merged_over(config)
                })
            }
            None if config.fs.is_empty() => {
                let files: Vec<_> = paths
                    .iter()
                    .map(|path| path.display().to_string())
                    .collect();
                Err(usage(format!(
                    "--fs {name}: no file system of that name is mounted here; add an [fs.{name}] section to {}",
                    files.join(" or ")
                )))
            }
            None => {
                let known: Vec<_> = config.fs.into_keys().collect();
                Err(usage(format!(
                    "--fs {name}: the configuration has only {}",
                    shorten(&known.join(", "), MAX_MESSAGE_CELLS)
                )))
            }
        }
    }

    /// The settings of the file system that `path` is on, if there are any.
    pub fn of_mount(only: Option<&Path>, path: &Path) -> Option<Self> {
        let top = Self::load(only, None).ok()?;
        let holds_path = |it: &Self| it.mount.as_ref().is_some_and(|it| path.starts_with(it));
        let sections = top.fs.iter().filter(|(_, section)| holds_path(section));
        // Of nested mount points, the innermost is the greatest.
        if let Some((name, _)) = sections.max_by_key(|(_, section)| &section.mount) {
            return Self::load(only, Some(name)).ok();
        }
        if holds_path(&top) && top.recording.is_some() {
            return Some(top);
        }
        let mut mounted = discover::mounted();
        mounted.retain(|fs| path.starts_with(&fs.mount));
        let name = mounted.into_iter().max_by_key(|fs| fs.mount.clone())?.name;
        Self::load(only, Some(&name)).ok()
    }

    /// Whether it names servers, directly or by a mount point.
    pub fn has_hosts(&self) -> bool {
        self.servers.is_some() || self.mount.is_some()
    }

    /// The recording, if it is known to be of this file system.
    pub fn own_recording(&self) -> Option<PathBuf> {
        self.recording
            .clone()
            .filter(|_| !self.has_foreign_recording)
    }

    /// The names of the `[fs.NAME]` sections.
    pub fn sections(&self) -> impl Iterator<Item = &str> {
        self.fs.keys().map(String::as_str)
    }

    /// The name of the only section, unless the top level describes a file system itself.
    pub fn only_section(&self) -> Option<&str> {
        let has_two_recordings =
            self.recording.is_some() && self.fs.values().any(|it| it.recording.is_some());
        let is_only = self.fs.len() == 1 && !self.has_hosts() && !has_two_recordings;
        self.sections().next().filter(|_| is_only)
    }

    /// The name of the only mounted file system, if the configuration describes none and
    /// `lltop@NAME.service` has recorded it.
    pub fn only_recorded_mount(&self) -> Option<String> {
        if self.has_hosts() || self.recording.is_some() || !self.fs.is_empty() {
            return None;
        }
        let [only] = discover::mounted().try_into().ok()?;
        recording_of_unit(&only.name).map(|_| only.name)
    }

    /// Whether the top level names servers that no section reads.
    pub fn has_unnamed_file_system(&self) -> bool {
        let is_same =
            |it: &Self| !it.has_hosts() || (it.servers == self.servers && it.mount == self.mount);
        self.has_hosts() && !self.fs.values().any(is_same)
    }

    /// The error for an invalid value that is checked only by the command that uses it.
    pub fn invalid_value(&self, key: &str, why: impl Display) -> anyhow::Error {
        usage(format!("{}: {key}: {why:#}", self.files.join(" or ")))
    }

    /// Parses the text of the file at `path`, to which its relative paths refer.
    pub fn parse(text: &str, path: &Path) -> anyhow::Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            let is_curly = |line: &str| line.contains(['‘', '’', '“', '”', '„']);
            let hint = match text.lines().nth(line - 1).is_some_and(is_curly) {
                true => "; the line has curly quotes, and TOML takes only \" and '",
                false => "",
            };
            let message = shorten(error.message().trim(), MAX_MESSAGE_CELLS);
            usage(format!("{}:{line}: {message}{hint}", path.display()))
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let wrong =
            |place: &str, why: &dyn Display| usage(format!("{}: {place} {why}", path.display()));
        config
            .resolve(folder)
            .map_err(|why| wrong("the top level", &why))?;
        for (name, section) in &mut config.fs {
            let place = format!("[fs.{name}]");
            section.resolve(folder).map_err(|why| wrong(&place, &why))?;
            if !section.fs.is_empty() {
                return Err(wrong(
                    &place,
                    &"contains another `fs` section; move that to the top level",
                ));
            }
        }
        Ok(config)
    }

    /// Checks the rules that involve several keys, and makes paths relative to the file.
    fn resolve(&mut self, folder: &Path) -> anyhow::Result<()> {
        ensure!(
            self.servers.is_none() || self.mount.is_none(),
            "has both `servers` and `mount`; keep one"
        );
        let map_file = match &mut self.nid_map {
            Some(NidMapSource::File(path)) => Some(path),
            _ => None,
        };
        for path in [self.mount.as_mut(), self.recording.as_mut(), map_file]
            .into_iter()
            .flatten()
        {
            *path = match (path.strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => folder.join(&path),
            };
        }
        Ok(())
    }

    /// These settings, with those of `base` for every key that is not set.
    fn merged_over(self, base: Self) -> Self {
        let mut fs = base.fs;
        for (name, section) in self.fs {
            let merged = section.merged_over(fs.remove(&name).unwrap_or_default());
            fs.insert(name, merged);
        }
        // Both keys select the servers, so setting either one overrides both.
        let (servers, mount) = match (self.servers, self.mount) {
            (None, None) => (base.servers, base.mount),
            given => given,
        };
        Self {
            servers,
            mount,
            clients: self.clients.or(base.clients),
            user: self.user.or(base.user),
            remote_shell: self.remote_shell.or(base.remote_shell),
            sudo: self.sudo.or(base.sudo),
            persist: self.persist.or(base.persist),
            reduce: self.reduce.or(base.reduce),
            fanout: self.fanout.or(base.fanout),
            timeout: self.timeout.or(base.timeout),
            nid_map: self.nid_map.or(base.nid_map),
            jobid_formats: self.jobid_formats.or(base.jobid_formats),
            scheduler: self.scheduler.or(base.scheduler),
            recording: self.recording.or(base.recording),
            listen: self.listen.or(base.listen),
            view: base.view.into_iter().chain(self.view).collect(),
            doctor: self.doctor.or(base.doctor),
            findings: self.findings.or(base.findings),
            fs,
            files: base.files,
            has_foreign_recording: false,
        }
    }
}

fn recording_of_unit(name: &str) -> Option<PathBuf> {
    Some(PathBuf::from(format!("{UNIT_RECORDING}{name}"))).filter(|path| path.is_dir())
}

/// The mount point of the file system `name`, unless none or several have that name.
pub fn only_mount_named(name: &str) -> Option<PathBuf> {
    let mut named = discover::mounted().into_iter().filter(|fs| fs.name == name);
    named
        .next()
        .filter(|_| named.next().is_none())
        .map(|fs| fs.mount)
}

fn reduce_mode<'de, D: Deserializer<'de>>(value: D) -> Result<Option<reduce::Mode>, D::Error> {
    let mode = String::deserialize(value)?.parse();
    mode.map(Some).map_err(D::Error::custom)
}

fn usual_files() -> Vec<PathBuf> {
    let folder = std::env::var_os("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".config")));
    let user_file = folder.map(|folder| folder.join("lltop/config.toml"));
    std::iter::once(SYSTEM_FILE.into())
        .chain(user_file)
        .collect()
}

/// A home directory that this user cannot enter, as after `su`, is treated as having no configuration.
fn is_absent(path: &Path, error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound || !path.exists()
}

/// A login name that cannot be mistaken for an option.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct User(pub String);

impl TryFrom<String> for User {
    type Error = hosts::Error;

    fn try_from(name: String) -> Result<Self, hosts::Error> {
        hosts::check_user(&name).map(|()| Self(name))
    }
}

/// A command, split as a shell would.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct RemoteShell(pub Vec<String>);

impl TryFrom<String> for RemoteShell {
    type Error = anyhow::Error;

    fn try_from(command: String) -> anyhow::Result<Self> {
        match shlex::split(&command) {
            None => bail!("the remote shell has a quote that is not closed"),
            Some(words) if words.is_empty() => bail!("the remote shell is empty"),
            Some(words) => Ok(Self(words)),
        }
    }
}

/// The value of `nid_map`: the path of a file, or the entries themselves.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum NidMapSource {
    File(PathBuf),
    Table(NidMap),
}

impl NidMapSource {
    pub fn load(&self) -> anyhow::Result<NidMap> {
        match self {
            Self::Table(map) => Ok(map.clone()),
            Self::File(path) => {
                NidMap::read(path).map_err(|error| usage(format!("{}: {error}", path.display())))
            }
        }
    }
}

impl TryFrom<toml::Value> for NidMapSource {
    type Error = anyhow::Error;

    fn try_from(value: toml::Value) -> anyhow::Result<Self> {
        let expected = r#"expected a file name, or entries such as "2049@kfi" = "oss1""#;
        match value {
            toml::Value::String(path) => Ok(Self::File(path.into())),
            toml::Value::Table(entries) => {
                let mut map = NidMap::default();
                for (nids, hosts) in entries {
                    map.insert(&nids, hosts.as_str().context(expected)?)?;
                }
                Ok(Self::Table(map))
            }
            _ => bail!(expected),
        }
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Strings {
        One(String),
        Many(Vec<String>),
    }
    Ok(Some(match Strings::deserialize(deserializer)? {
        Strings::One(one) => vec![one],
        Strings::Many(many) => many,
    }))
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        number => number.to_string(),
    };
    parse_duration(&text).map(Some).map_err(D::Error::custom)
}
