//! ClusterShell node sets, and which host names are safe to hand to ssh.

pub mod groups;
mod pattern;

use std::collections::BTreeSet;

use groups::Groups;

/// The most hosts in a node set.
pub const MAX_HOSTS: usize = 100_000;
pub(crate) const MAX_NAME_BYTES: usize = 255;
/// Names made on the way to a set, which operators and groups within groups multiply.
const MAX_NAMES_MADE: usize = 2_000_000;
/// Groups hold groups, but not without end.
const MAX_DEPTH: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("bad {what} {text:?}: {why}")]
pub struct Error {
    what: &'static str,
    text: String,
    why: String,
}

impl Error {
    fn new(what: &'static str, text: &str, why: impl Into<String>) -> Self {
        Self {
            what,
            text: text.chars().take(80).collect(),
            why: why.into(),
        }
    }
}

type Set = BTreeSet<String>;

/// What the node sets of one command line share.
struct Expansion {
    groups: Groups,
    names_made: usize,
}

/// The hosts of one node set, in ClusterShell's order. It may be empty.
pub fn expand(expression: &str) -> Result<Vec<String>, Error> {
    expand_all(&[expression])
}

/// The union of several node sets.
pub fn expand_all(expressions: &[impl AsRef<str>]) -> Result<Vec<String>, Error> {
    expand_with(expressions, Groups::default())
}

/// The names of one pattern such as `oss[4,1-2]`, in the order written, for pairing two lists.
pub fn expand_in_order(pattern: &str) -> Result<Vec<String>, Error> {
    let names = pattern::expand(pattern).map_err(|why| Error::new("pattern", pattern, why))?;
    names.iter().try_for_each(|name| check(name))?;
    Ok(names)
}

pub fn expand_with(expressions: &[impl AsRef<str>], groups: Groups) -> Result<Vec<String>, Error> {
    let mut expansion = Expansion {
        groups,
        names_made: 0,
    };
    let mut all = Set::new();
    for expression in expressions {
        let expression = expression.as_ref();
        evaluate(expression, None, 0, &mut expansion)
            .and_then(|set| unite(&mut all, set))
            .map_err(|why| Error::new("node set", expression, why))?;
    }
    let mut hosts: Vec<_> = all.into_iter().collect();
    hosts.iter().try_for_each(|host| check(host))?;
    hosts.sort_by_cached_key(|host| pattern::order(host));
    Ok(hosts)
}

/// Refuses a `host` or `user@host` that ssh or a shell could take for anything else.
pub fn check(host: &str) -> Result<(), Error> {
    check_name("host name", host)
}

/// The same for a login name.
pub fn check_user(user: &str) -> Result<(), Error> {
    check_name("user name", user)
}

fn check_name(what: &'static str, name: &str) -> Result<(), Error> {
    let why = if let Some(odd) = name
        .chars()
        .find(|&c| !u8::try_from(c).is_ok_and(is_name_byte))
    {
        format!("it may not hold {odd:?}")
    } else if name.split('@').any(|part| part.starts_with('-')) {
        "it may not start with '-'".to_owned()
    } else if name.split('@').any(str::is_empty) {
        "a name is missing".to_owned()
    } else if name.len() > MAX_NAME_BYTES {
        format!("it is longer than {MAX_NAME_BYTES} characters")
    } else {
        return Ok(());
    };
    Err(Error::new(what, name, why))
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | b':' | b'@' | b'%')
}

fn too_many() -> String {
    format!("it has more than the limit of {MAX_HOSTS} hosts")
}

fn unite(set: &mut Set, more: Set) -> Result<(), String> {
    set.extend(more);
    if set.len() > MAX_HOSTS {
        Err(too_many())
    } else {
        Ok(())
    }
}

/// Applies the operators strictly from left to right. `source` is that of the enclosing group.
fn evaluate(
    expression: &str,
    source: Option<&str>,
    depth: usize,
    expansion: &mut Expansion,
) -> Result<Set, String> {
    if depth > MAX_DEPTH {
        return Err(format!(
            "a group contains itself, or groups are nested over {MAX_DEPTH} deep"
        ));
    }
    let mut set = Set::new();
    for (operator, operand) in operands(expression) {
        let other = resolve(operand.trim(), source, depth, expansion)?;
        match operator {
            '!' => other.iter().for_each(|host| _ = set.remove(host)),
            '&' => set.retain(|host| other.contains(host)),
            '^' => {
                let new = other.into_iter().filter(|host| !set.remove(host)).collect();
                unite(&mut set, new)?;
            }
            _ => unite(&mut set, other)?,
        }
    }
    Ok(set)
}

/// Each operand with the operator before it.
fn operands(expression: &str) -> Vec<(char, &str)> {
    let mut operands = Vec::new();
    let (mut operator, mut start, mut in_brackets) = (',', 0, false);
    for (at, character) in expression.char_indices() {
        match character {
            '[' | ']' => in_brackets = character == '[',
            ',' | '!' | '&' | '^' if !in_brackets => {
                operands.push((operator, &expression[start..at]));
                (operator, start) = (character, at + 1);
            }
            _ => {}
        }
    }
    operands.push((operator, &expression[start..]));
    operands
}

fn resolve(
    operand: &str,
    source: Option<&str>,
    depth: usize,
    expansion: &mut Expansion,
) -> Result<Set, String> {
    if operand.is_empty() {
        return Err("a name is missing".into());
    }
    let mut set = Set::new();
    for name in pattern::expand(operand)? {
        expansion.names_made += 1;
        if expansion.names_made > MAX_NAMES_MADE {
            return Err(format!(
                "its parts have more than the limit of {MAX_NAMES_MADE} names in all"
            ));
        }
        if let Some(listed) = name.strip_prefix("@@") {
            let listed = Some(listed).filter(|listed| !listed.is_empty());
            unite(
                &mut set,
                expansion
                    .groups
                    .names(listed.or(source))?
                    .into_iter()
                    .collect(),
            )?;
        } else if let Some(group) = name.strip_prefix('@') {
            let (source, group) = group
                .split_once(':')
                .map_or((source, group), |(source, group)| (Some(source), group));
            for member in expansion.groups.members(source, group)? {
                unite(&mut set, evaluate(&member, source, depth + 1, expansion)?)?;
            }
        } else if name.contains(['*', '?']) {
            let glob = wildmatch::WildMatch::new(&name);
            let mut all = resolve("@*", source, depth, expansion)?;
            all.retain(|host| glob.matches(host));
            unite(&mut set, all)?;
        } else {
            set.insert(name);
        }
    }
    Ok(set)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use lltop_testkit::fixture;

    use super::*;

    fn expand_in(folder: &Path, expression: &str) -> Result<String, Error> {
        expand_with(&[expression], Groups::in_folders(vec![folder.to_owned()]))
            .map(|hosts| hosts.join(" "))
    }

    #[test]
    fn sets_and_groups_expand_as_clustershell_expands_them() {
        let folder = fixture("nodeset");
        let cases = ["plain.tsv", "groups.tsv"]
            .map(|file| std::fs::read_to_string(folder.join(file)).unwrap())
            .concat();
        assert_eq!(cases.lines().count(), 102);
        for (expression, expected) in cases.lines().map(|line| line.split_once('\t').unwrap()) {
            let hosts = expand_in(&folder, expression);
            assert_eq!(
                hosts.as_deref().unwrap_or("ERROR"),
                expected,
                "{expression}: {hosts:?}"
            );
        }
    }

    #[test]
    fn a_source_may_be_a_command() {
        let folder = tempfile::tempdir().unwrap();
        let config = "[Main]\ndefault: local\n[local]\nmap: sed -n 's/^$GROUP://p' \\\n  $CFGDIR/groups\nlist = cut -d: -f1 groups\n";
        std::fs::write(folder.path().join("groups.conf"), config).unwrap();
        std::fs::write(
            folder.path().join("groups"),
            "oss: oss[1-2] oss9\nmds: mds1\n",
        )
        .unwrap();
        assert_eq!(expand_in(folder.path(), "@oss").unwrap(), "oss1 oss2 oss9");
        assert_eq!(
            expand_in(folder.path(), "@*!oss2").unwrap(),
            "mds1 oss1 oss9"
        );
        assert!(
            expand_in(folder.path(), "@a'b")
                .unwrap_err()
                .to_string()
                .contains("group name")
        );
    }

    #[test]
    fn a_command_has_no_child_that_it_did_not_start() {
        let folder = tempfile::tempdir().unwrap();
        let config = "[s]\nmap: read -r children </proc/thread-self/children; echo n${children}x\n";
        std::fs::write(folder.path().join("groups.conf"), config).unwrap();
        assert_eq!(expand_in(folder.path(), "@any").unwrap(), "nx");
    }

    #[test]
    fn huge_sets_are_refused_before_they_are_made() {
        for expression in [
            "oss[1-99999999999]",
            "n[0-18446744073709551615]",
            "r[1-9999]c[1-9999]n[1-9999]",
        ] {
            assert!(
                expand(expression)
                    .unwrap_err()
                    .to_string()
                    .contains("limit of 100000"),
                "{expression}"
            );
        }
    }

    #[test]
    fn nothing_but_a_name_gets_through() {
        for name in [
            "-oProxyCommand=x",
            "-v",
            "root@-v",
            "root@",
            "a b",
            "a;b",
            "$(a)",
            "a\nb",
            "a\u{1b}",
            "é",
            "",
        ] {
            assert!(expand(name).is_err(), "{name:?}");
        }
        assert_eq!(expand("root@fe80::1%ib0").unwrap(), ["root@fe80::1%ib0"]);
    }
}
