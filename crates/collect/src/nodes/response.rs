//! A node's response, split by file.
//!
//! Files come as `grep -H` prints them, `PATH:LINE`, so no text inside one, such as a process name
//! with a line break, can be taken for another file. Last come the commands that need root: a line
//! `=NAME`, then all that the command printed.

use std::collections::BTreeMap;

use lltop_transport::sudo::TRIED_ROOT;

use super::error::GroupError;

pub struct NodeResponse<'a> {
    files: BTreeMap<&'a str, Vec<&'a str>>,
    /// The node's page size, which only its first response holds; NaN if unknown.
    pub page_bytes: f64,
    /// The headings of the commands that ran as root, or were given to sudo.
    pub tried_root: Vec<&'a str>,
}

impl<'a> NodeResponse<'a> {
    pub fn split(text: &'a str) -> Self {
        let mut runs: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut command = None;
        let mut tried_root = Vec::new();
        for line in text.lines() {
            if line == TRIED_ROOT {
                tried_root.extend(command);
                continue;
            }
            if line.starts_with('=') {
                command = Some(line);
                runs.push((line, Vec::new()));
                continue;
            }
            let named = command.map(|command| (command, line));
            let Some((path, line)) = named.or_else(|| line.split_once(':')) else {
                continue;
            };
            match runs.last_mut() {
                Some((last, lines)) if *last == path => lines.push(line),
                _ => runs.push((path, vec![line])),
            }
        }
        Self {
            files: runs.into_iter().collect(),
            page_bytes: f64::NAN,
            tried_root,
        }
    }

    /// The lines of a file, or the cause of their absence.
    pub fn lines(&self, path: &str) -> Result<&[&'a str], GroupError> {
        let lines = self.files.get(path).map(Vec::as_slice);
        lines.ok_or_else(|| GroupError::Unreadable(path.to_owned()))
    }

    pub fn first_line(&self, path: &str) -> Option<&'a str> {
        self.files.get(path)?.first().copied()
    }

    /// The first line of a file, as numbers.
    pub fn numbers(&self, path: &str) -> Numbers {
        Numbers::of(self.first_line(path).unwrap_or_default())
    }

    /// The files below `folder`, each with the rest of its path.
    pub fn below(&self, folder: &'a str) -> impl Iterator<Item = (&'a str, &[&'a str])> {
        let from_folder = self.files.range(folder..);
        from_folder.map_while(move |(path, lines)| Some((path.strip_prefix(folder)?, &lines[..])))
    }
}

/// The words of a line by position; `None` for one that is absent or not an integer.
pub struct Numbers(Vec<Option<u64>>);

impl Numbers {
    pub fn of(line: &str) -> Self {
        let words = line.split_ascii_whitespace();
        Self(words.map(|word| word.parse().ok()).collect())
    }

    /// The rest of the first line that starts with `label`.
    pub fn after(lines: &[&str], label: &str) -> Self {
        Self::of(rest_after(lines, label).unwrap_or_default())
    }

    pub fn at(&self, position: usize) -> Option<u64> {
        *self.0.get(position)?
    }

    /// NaN where unknown, which any sum or product of it then is too.
    pub fn gauge(&self, position: usize) -> f64 {
        self.at(position).map_or(f64::NAN, |whole| whole as f64)
    }

    pub fn gauges(&self) -> impl Iterator<Item = f64> {
        (0..self.0.len()).map(|position| self.gauge(position))
    }
}

pub fn rest_after<'a>(lines: &[&'a str], label: &str) -> Option<&'a str> {
    lines.iter().find_map(|line| line.strip_prefix(label))
}

/// The first word of a line as a number, NaN if it is not one.
pub fn leading_real(line: Option<&str>) -> f64 {
    let word = line.and_then(|line| line.split_ascii_whitespace().next());
    word.and_then(|word| word.parse().ok()).unwrap_or(f64::NAN)
}
