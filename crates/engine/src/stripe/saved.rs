//! Layouts from saved `lfs` output.

use std::collections::BTreeMap;
use std::path::Path;

use lltop_analyze::stripe::LayoutFacts;
use lltop_lustre::layout::{Layout, dirstripe, getstripe};
use lltop_transport::saved::{read_text, split_host_prefix};

use super::error::StripeError;
use crate::warning::warn;

const MAX_TEXT_BYTES: usize = 64 << 20;

/// Reads every layout in `file`, and warns about those that cannot be parsed.
pub fn read(file: &Path, size: Option<u64>) -> Result<Vec<LayoutFacts>, StripeError> {
    let text = read_text(file, MAX_TEXT_BYTES)
        .map_err(|error| StripeError::Open(file.to_owned(), error))?;
    let text = without_host_prefixes(text);
    let mut layouts = Vec::new();
    let mut problems = Vec::new();
    for layout in getstripe::parse(&text) {
        match layout {
            Ok(layout) => layouts.push(layout),
            Err(problem) => problems.push(problem),
        }
    }
    // The listing of a directory also names its files that have no layout.
    if layouts.iter().any(|layout| !layout.components.is_empty()) {
        layouts.retain(|layout| !layout.components.is_empty());
    }
    let mut all_facts = Vec::from_iter(layouts.into_iter().map(|layout| facts(layout, size)));
    if let Some(directory) = dirstripe::parse(&text) {
        let mut defaults = all_facts.iter_mut().filter(|facts| facts.layout.is_default);
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => only.directory = Some(directory),
            _ => all_facts.push(LayoutFacts {
                layout: Layout {
                    is_default: true,
                    ..Layout::default()
                },
                directory: Some(directory),
                ..LayoutFacts::default()
            }),
        }
    }
    if all_facts.is_empty() {
        let (path, more) = (file.to_owned(), problems.len().saturating_sub(1));
        return Err(match problems.into_iter().next() {
            Some(first) => StripeError::Unparsed { path, first, more },
            None => StripeError::NoLayout(path),
        });
    }
    for problem in problems {
        warn(format_args!("{}: {problem}", file.display()));
    }
    Ok(all_facts)
}

fn facts(layout: Layout, size: Option<u64>) -> LayoutFacts {
    LayoutFacts {
        layout,
        size,
        ..LayoutFacts::default()
    }
}

/// Puts the lines of each host together, where clush or pdsh has put its name before them.
pub fn without_host_prefixes(text: String) -> String {
    let prefixed = || {
        text.lines()
            .filter_map(|line| split_host_prefix(line.as_bytes()))
    };
    // Keys look like prefixes too. A host is what comes before the first key of a layout.
    let mut by_host: BTreeMap<&str, String> = prefixed()
        .filter(|(_, rest)| {
            let key = split_host_prefix(rest.trim_ascii_start());
            key.is_some_and(|(key, _)| key.ends_with("stripe_count"))
        })
        .map(|(host, _)| (host, String::new()))
        .collect();
    if by_host.is_empty() {
        return text;
    }
    for (host, rest) in prefixed() {
        if let Some(lines) = by_host.get_mut(host) {
            lines.push_str(&String::from_utf8_lossy(rest));
            lines.push('\n');
        }
    }
    by_host.into_values().collect()
}
