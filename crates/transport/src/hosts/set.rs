//! Evaluates node sets: their operators, groups and wildcards.

use std::collections::BTreeSet;

use super::error::{Error, Problem};
use super::groups::Groups;
use super::limits::{MAX_DEPTH, MAX_GENERATED_NAMES, MAX_HOSTS};
use super::name::check;
use super::pattern;

type Set = BTreeSet<String>;

/// The state shared by all node sets of one command line.
struct Expansion {
    groups: Groups,
    generated_names: usize,
}

/// Expands one node set into hosts, in ClusterShell's order. The result may be empty.
pub fn expand(expression: &str) -> Result<Vec<String>, Error> {
    expand_all(&[expression])
}

/// Expands several node sets into their union.
pub fn expand_all(expressions: &[impl AsRef<str>]) -> Result<Vec<String>, Error> {
    expand_with(expressions, Groups::default())
}

/// Expands one pattern such as `oss[4,1-2]` in the order written, so that two lists can be paired.
pub fn expand_in_order(pattern: &str) -> Result<Vec<String>, Error> {
    let names = pattern::expand(pattern).map_err(|why| Error::new("pattern", pattern, why))?;
    names.iter().try_for_each(|name| check(name))?;
    Ok(names)
}

/// Like [`expand_all`], but with the given group configuration.
pub fn expand_with(expressions: &[impl AsRef<str>], groups: Groups) -> Result<Vec<String>, Error> {
    let mut expansion = Expansion {
        groups,
        generated_names: 0,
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

fn unite(set: &mut Set, more: Set) -> Result<(), Problem> {
    set.extend(more);
    if set.len() > MAX_HOSTS {
        Err(Problem::TooManyHosts)
    } else {
        Ok(())
    }
}

/// Applies the operators strictly from left to right. `source` is the group source of the enclosing
/// group.
fn evaluate(
    expression: &str,
    source: Option<&str>,
    depth: usize,
    expansion: &mut Expansion,
) -> Result<Set, Problem> {
    if depth > MAX_DEPTH {
        return Err(Problem::TooDeep);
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
) -> Result<Set, Problem> {
    if operand.is_empty() {
        return Err(Problem::MissingName);
    }
    let mut set = Set::new();
    for name in pattern::expand(operand)? {
        expansion.generated_names += 1;
        if expansion.generated_names > MAX_GENERATED_NAMES {
            return Err(Problem::TooManyNames);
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
    fn huge_sets_are_rejected_before_they_are_expanded() {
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
    fn anything_other_than_a_name_is_rejected() {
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
