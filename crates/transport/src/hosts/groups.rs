//! ClusterShell's node groups, from `groups.conf`, its YAML files and its shell commands.
//!
//! A group source can run commands, so nothing is read until a node set names a group.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::error::{CommandProblem, Problem};
use super::limits::MAX_GENERATED_NAMES;
use super::name::check_name;
use crate::{local, saved};

const MAX_FILE_BYTES: usize = 4 << 20;
/// Longer than `sinfo` waits for its controller, but short enough for `doctor` to finish within a
/// monitoring system's usual minute.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

type Keys = BTreeMap<String, String>;

/// ClusterShell's group configuration, which is loaded on first use. The default looks in
/// ClusterShell's standard directories.
pub struct Groups {
    /// The directories that may contain `groups.conf`. Later ones take priority.
    folders: Vec<PathBuf>,
    config: Option<Config>,
}

struct Config {
    folder: PathBuf,
    default: String,
    sources: BTreeMap<String, GroupSource>,
}

enum GroupSource {
    Listed(BTreeMap<String, Option<Members>>),
    /// The `map`, `all` and `list` commands.
    Commands(Keys),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Members {
    One(String),
    Many(Vec<String>),
}

impl Default for Groups {
    fn default() -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        let user =
            std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        let mut folders = vec![
            "/etc/clustershell".into(),
            home.join(".local/etc/clustershell"),
            user.join("clustershell"),
        ];
        folders.retain(|folder| folder.is_absolute());
        folders.extend(std::env::var_os("CLUSTERSHELL_CFGDIR").map(PathBuf::from));
        Self::in_folders(folders)
    }
}

impl Groups {
    /// Looks for `groups.conf` only in the given directories.
    pub fn in_folders(folders: Vec<PathBuf>) -> Self {
        Self {
            folders,
            config: None,
        }
    }

    /// The names of the groups in a source, or in the default source.
    pub(super) fn names(&mut self, source: Option<&str>) -> Result<Vec<String>, Problem> {
        match self.source(source)? {
            (_, _, GroupSource::Listed(groups)) => Ok(groups.keys().cloned().collect()),
            (folder, name, GroupSource::Commands(commands)) => {
                run(commands, "list", folder, name, "")
            }
        }
    }

    /// The node sets that make up a group. The group `*` means every host of the source.
    pub(super) fn members(
        &mut self,
        source: Option<&str>,
        group: &str,
    ) -> Result<Vec<String>, Problem> {
        if group != "*" {
            // The name will become part of a shell command.
            check_name("group name", group)
                .map_err(|error| Problem::InvalidGroupName(error.into()))?;
        }
        match (self.source(source)?, group) {
            ((_, _, GroupSource::Listed(groups)), "*") if groups.contains_key("all") => {
                Ok(vec!["@all".to_owned()])
            }
            ((folder, name, GroupSource::Commands(commands)), "*")
                if commands.contains_key("all") =>
            {
                run(commands, "all", folder, name, "")
            }
            (_, "*") => Ok(self
                .names(source)?
                .iter()
                .map(|name| format!("@{name}"))
                .collect()),
            ((folder, name, GroupSource::Commands(commands)), _) => {
                run(commands, "map", folder, name, group)
            }
            ((_, _, GroupSource::Listed(groups)), _) => Ok(match groups.get(group) {
                Some(Some(Members::One(set))) if !set.trim().is_empty() => vec![set.clone()],
                Some(Some(Members::Many(sets))) => sets.clone(),
                _ => Vec::new(),
            }),
        }
    }

    fn source(&mut self, name: Option<&str>) -> Result<(&Path, &str, &GroupSource), Problem> {
        let config = match self.config.take() {
            Some(config) => config,
            None => Config::load(&self.folders)?,
        };
        let config = &*self.config.insert(config);
        let name = name.unwrap_or(&config.default);
        let (name, source) =
            (config.sources.get_key_value(name)).ok_or_else(|| Problem::UnknownSource {
                folder: config.folder.clone(),
                name: name.to_owned(),
            })?;
        Ok((&config.folder, name, source))
    }
}

impl Config {
    fn load(folders: &[PathBuf]) -> Result<Self, Problem> {
        let mut sections = BTreeMap::new();
        let mut last = None;
        for folder in folders
            .iter()
            .filter(|folder| folder.join("groups.conf").exists())
        {
            read_ini(&read(&folder.join("groups.conf"))?, &mut sections);
            last = Some(folder.clone());
        }
        let folder = last.ok_or(Problem::NoConfiguration)?;
        let main = sections.remove("Main").unwrap_or_default();
        let files = |key: &str, extension| {
            files_in(main.get(key).map_or("", String::as_str), &folder, extension)
        };

        for path in files("confdir", "conf") {
            read_ini(&read(&path)?, &mut sections);
        }
        let mut sources = BTreeMap::new();
        for (names, commands) in sections {
            sources.extend(names.split(',').map(|name| {
                (
                    name.trim().to_owned(),
                    GroupSource::Commands(commands.clone()),
                )
            }));
        }
        for path in files("autodir", "yaml") {
            // Sites make some sources readable only by root. ClusterShell skips them too.
            if File::open(&path).is_err() {
                continue;
            }
            let listed: Option<BTreeMap<String, _>> = serde_saphyr::from_str(&read(&path)?)
                .map_err(|error| unreadable(&path, error.without_snippet()))?;
            sources.extend(
                listed
                    .into_iter()
                    .flatten()
                    .map(|(name, groups)| (name, GroupSource::Listed(groups))),
            );
        }
        let default = main
            .get("default")
            .or(sources.keys().next())
            .cloned()
            .unwrap_or_default();
        Ok(Self {
            folder,
            default,
            sources,
        })
    }
}

fn read(path: &Path) -> Result<String, Problem> {
    saved::read_text(path, MAX_FILE_BYTES).map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, cause: impl ToString) -> Problem {
    Problem::UnreadableFile {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}

fn files_in(folders: &str, config_folder: &Path, extension: &str) -> Vec<PathBuf> {
    let config_folder = config_folder.to_string_lossy();
    let mut files: Vec<_> = (folders.split_whitespace())
        .flat_map(|folder| std::fs::read_dir(substitute(folder, "CFGDIR", &config_folder)))
        .flat_map(|entries| entries.flatten().map(|entry| entry.path()))
        .filter(|path| path.extension().is_some_and(|found| found == extension) && path.is_file())
        .collect();
    files.sort();
    files
}

/// Parses Python's `configparser` format into `sections`: `key: value` or `key = value`, continued
/// by indented lines.
pub fn read_ini(text: &str, sections: &mut BTreeMap<String, Keys>) {
    let (mut section, mut key) = ("", String::new());
    for raw in text.lines() {
        let line = raw.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let continued = sections
            .get_mut(section)
            .and_then(|keys| keys.get_mut(&key));
        if let Some(value) = continued.filter(|_| raw.starts_with([' ', '\t'])) {
            value.extend(["\n", line]);
        } else if let Some(name) = line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            (section, key) = (name, String::new());
        } else if let Some((name, value)) = line.split_once([':', '=']) {
            key = name.trim().to_lowercase();
            sections
                .entry(section.to_owned())
                .or_default()
                .insert(key.clone(), value.trim().replace("%%", "%"));
        }
    }
}

fn substitute(text: &str, name: &str, value: &str) -> String {
    text.replace(&format!("${{{name}}}"), value)
        .replace(&format!("${name}"), value)
}

fn run(
    commands: &Keys,
    which: &'static str,
    folder: &Path,
    source: &str,
    group: &str,
) -> Result<Vec<String>, Problem> {
    let problem = |problem| Problem::Command {
        which,
        source_name: source.to_owned(),
        problem,
    };
    let failed = |cause| problem(CommandProblem::Failed(cause));
    let template = commands
        .get(which)
        .ok_or_else(|| problem(CommandProblem::NotSet))?;
    let folder = std::path::absolute(folder).map_err(|error| failed(error.to_string()))?;
    let values = [
        ("GROUP", group),
        ("SOURCE", source),
        ("CFGDIR", &folder.to_string_lossy()),
    ];
    let command = values
        .iter()
        .fold(template.replace("$$", "$"), |text, (name, value)| {
            substitute(&text, name, value)
        });
    let output = local::run_shell(&command, &folder, COMMAND_TIMEOUT)
        .map_err(|fault| failed(fault.to_string()))?;
    if output.reply.status != 0 {
        return Err(failed(output.reply.stderr.trim().to_owned()));
    }
    let text = output.text();
    if text.split_whitespace().count() > MAX_GENERATED_NAMES {
        return Err(problem(CommandProblem::TooManyNames));
    }
    Ok(text.split_whitespace().map(String::from).collect())
}
