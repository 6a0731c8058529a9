//! The reasons why a node set or a name is invalid.

use std::path::PathBuf;

use super::limits::{MAX_DEPTH, MAX_GENERATED_NAMES, MAX_HOSTS, MAX_NAME_BYTES};

/// An invalid node set, pattern or name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("bad {what} {text:?}: {problem}")]
pub struct Error {
    what: &'static str,
    text: String,
    problem: Problem,
}

impl Error {
    pub(super) fn new(what: &'static str, text: &str, problem: Problem) -> Self {
        Self {
            what,
            text: text.chars().take(80).collect(),
            problem,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    #[error("it may not contain {0:?}")]
    InvalidCharacter(char),
    #[error("it may not start with '-'")]
    LeadingHyphen,
    #[error("a name is missing")]
    MissingName,
    #[error("a name is longer than {MAX_NAME_BYTES} characters")]
    NameTooLong,
    #[error("it has more than the limit of {MAX_HOSTS} hosts")]
    TooManyHosts,
    #[error("a group contains itself, or groups are nested over {MAX_DEPTH} deep")]
    TooDeep,
    #[error("its parts have more than the limit of {MAX_GENERATED_NAMES} names in all")]
    TooManyNames,
    #[error("a step needs a range, as in [1-9/2]")]
    StepWithoutRange,
    #[error("both ends of a range with leading zeros must have the same number of digits")]
    UnequalPadding,
    #[error("a range must go from the lower number to the higher one")]
    DescendingRange,
    #[error("a step may not be 0")]
    ZeroStep,
    #[error("brackets must contain decimal numbers and ranges, as in [1-4,7]")]
    InvalidNumber,
    #[error("its brackets do not match")]
    UnbalancedBrackets,
    #[error("two pairs of brackets need some text between them")]
    AdjacentBrackets,
    #[error("a digit may not follow a step")]
    DigitAfterStep,
    #[error(transparent)]
    InvalidGroupName(Box<Error>),
    #[error("groups need ClusterShell's groups.conf, in /etc/clustershell or $CLUSTERSHELL_CFGDIR")]
    NoConfiguration,
    #[error("{}/groups.conf has no group source {name:?}", folder.display())]
    UnknownSource { folder: PathBuf, name: String },
    #[error("{}: {cause}", path.display())]
    UnreadableFile { path: PathBuf, cause: String },
    #[error("the `{which}` command of the group source {source_name:?} {problem}")]
    Command {
        which: &'static str,
        source_name: String,
        problem: CommandProblem,
    },
}

/// Why the shell command of a group source gave no list of names.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum CommandProblem {
    #[error("is not set")]
    NotSet,
    #[error("failed: {0}")]
    Failed(String),
    #[error("prints more than the limit of {MAX_GENERATED_NAMES} names")]
    TooManyNames,
}
