//! The flags that the configuration adds to a command line: its only file system, and its `[view]`.
//!
//! They are parsed like typed flags, so every view option can be configured and is checked alike.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use lltop_model::host_role::HostRole;
use lltop_model::node::NodeFrame;
use lltop_model::query::{Filter, Key, Sort, SortError};
use lltop_store::Subject;

use crate::config::Config;

/// The commands that need a file system. `doctor`, `logs` and `ps` default to this machine instead.
const NEED_A_FILE_SYSTEM: [&str; 12] = [
    "lltop", "why", "files", "usage", "job", "record", "replay", "report", "compare", "export",
    "map", "nodes",
];
/// The arguments that say what to read.
const NAME_THE_DATA: [&str; 7] = ["fs", "all", "targets", "paths", "replay", "mount", "nodes"];
/// The view options that are listed under "Collection" in the help.
const OF_COLLECTION: [&str; 5] = ["interval", "source", "ost", "mdt", "numeric"];

/// The flags to add to the command `name`, which was given `matches`. `root` defines the view options.
pub fn flags(root: &Command, name: &str, matches: &ArgMatches) -> anyhow::Result<Vec<String>> {
    if !NEED_A_FILE_SYSTEM.contains(&name) {
        return Ok(Vec::new());
    }
    let load =
        |fs: Option<&str>| Config::load(value::<PathBuf>(matches, "config").map(AsRef::as_ref), fs);
    // The command itself reports an invalid file, if it needs one.
    let Ok(top) = load(None) else {
        return Ok(Vec::new());
    };
    let names_data = NAME_THE_DATA.iter().any(|id| is_given(matches, id));
    let reads_clients = value(matches, "source") == Some(&HostRole::Clients);
    let recorded = top.only_recorded_mount().filter(|_| name != "record");
    let only = top.only_section().or(recorded.as_deref());
    // That source means the top level's clients or this machine, unless only the section has any.
    let has_clients =
        |fs: &str| top.clients.is_none() && load(Some(fs)).is_ok_and(|it| it.clients.is_some());
    let only = only.filter(|fs| !names_data && (!reads_clients || has_clients(fs)));
    let mut flags = Vec::from_iter(only.map(|fs| format!("--fs={fs}")));
    if has_view(name, matches)
        && let Ok(config) = load(only.or(value::<String>(matches, "fs").map(String::as_str)))
    {
        flags.extend(view_flags(root, &config, matches, name == "replay")?);
    }
    Ok(flags)
}

fn value<'a, T: Clone + Send + Sync + 'static>(matches: &'a ArgMatches, id: &str) -> Option<&'a T> {
    matches.try_get_one(id).ok().flatten()
}

fn is_given(matches: &ArgMatches, id: &str) -> bool {
    matches.try_contains_id(id).is_ok_and(|is_set| is_set)
        && matches.value_source(id) == Some(ValueSource::CommandLine)
}

fn has_view(name: &str, matches: &ArgMatches) -> bool {
    let is_of_nodes = || {
        let paths = matches.get_many::<PathBuf>("paths").into_iter().flatten();
        is_given(matches, "show")
            || lltop_store::topics(&Vec::from_iter(paths.cloned())).contains(NodeFrame::TOPIC)
    };
    !is_given(matches, "default_view") && (name == "lltop" || (name == "replay" && !is_of_nodes()))
}

fn is_view_option(arg: &&Arg) -> bool {
    let id = arg.get_id().as_str();
    let is_listed = matches!(arg.get_help_heading(), Some("View" | "Output"));
    (is_listed && id != "default_view") || OF_COLLECTION.contains(&id)
}

fn view_flags(
    root: &Command,
    config: &Config,
    matches: &ArgMatches,
    is_replay: bool,
) -> anyhow::Result<Vec<String>> {
    let options = Vec::from_iter(root.get_arguments().filter(is_view_option));
    let by = Vec::from_iter(matches.get_many::<Key>("by").into_iter().flatten().copied());
    let sort = config.view.get("sort").and_then(toml::Value::as_str);
    let lacks_sort_column = !by.is_empty() && sort.is_some_and(|it| Sort::parse(it, &by).is_err());
    let mut flags = Vec::new();
    for (key, value) in &config.view {
        let invalid = |why: String| config.invalid_value(&format!("[view] {key}"), why);
        let Some(option) = options.iter().find(|arg| arg.get_id() == key) else {
            let keys = Vec::from_iter(options.iter().map(|arg| arg.get_id().as_str()));
            return Err(invalid(format!(
                "unknown key; use one of {}",
                keys.join(", ")
            )));
        };
        let words = words_of(option, value).map_err(|why| invalid(why.to_owned()))?;
        let alone = ["lltop"]
            .into_iter()
            .chain(words.iter().map(String::as_str));
        if let Err(error) = root.clone().try_get_matches_from(alone) {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next();
            return Err(invalid(cause.unwrap_or_default().replace("\n ", "")));
        }
        check_text(key, &words).map_err(invalid)?;
        let is_overridden = match key.as_str() {
            "ost" | "mdt" => is_given(matches, "ost") || is_given(matches, "mdt"),
            // These mean something else for a recording.
            "interval" | "source" if is_replay => true,
            "sort" | "reverse" if is_given(matches, "sort") || lacks_sort_column => true,
            "by" if lacks_typed_sort_column(&words, matches) => true,
            key => is_given(matches, key),
        };
        if !is_overridden {
            flags.extend(words);
        }
    }
    Ok(flags)
}

/// Whether the view of these `--by` flags lacks the column that `--sort-by` names.
fn lacks_typed_sort_column(words: &[String], matches: &ArgMatches) -> bool {
    let keys = words.iter().flat_map(|word| word.split(['=', ',']).skip(1));
    let by = Vec::from_iter(keys.filter_map(|key| key.parse::<Key>().ok()));
    value::<String>(matches, "sort").is_some_and(|sort| Sort::parse(sort, &by).is_err())
}

/// The command line keeps filters and columns as text, and would blame a flag for them later.
fn check_text(key: &str, words: &[String]) -> Result<(), String> {
    for (_, text) in words.iter().filter_map(|word| word.split_once('=')) {
        match (
            key,
            Sort::parse(text, &[Key::Client]),
            text.parse::<Filter>(),
        ) {
            ("sort", Err(why @ SortError::Unknown(_)), _) => return Err(why.to_string()),
            ("filter", _, Err(why)) => return Err(why.to_string()),
            _ => {}
        }
    }
    Ok(())
}

fn words_of(option: &Arg, value: &toml::Value) -> Result<Vec<String>, &'static str> {
    let flag = format!("--{}", option.get_long().unwrap_or_default());
    if !option.get_action().takes_values() {
        let is_set = value.as_bool().ok_or("expected true or false")?;
        return Ok(Vec::from_iter(is_set.then_some(flag)));
    }
    let word = |value: &toml::Value| match value {
        toml::Value::String(text) => Ok(format!("{flag}={text}")),
        toml::Value::Integer(_) | toml::Value::Float(_) => Ok(format!("{flag}={value}")),
        _ => Err("expected a string or a number"),
    };
    let values = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().map(word).collect()
}
