//! The words and sentences that the man pages and the reference share.

use clap::{Arg, Command};

pub const EXIT_STATUS: &str = "0 on success, even if some data is missing; 1 for a failure at run time; \
    2 for an invalid command line or configuration. lltop doctor follows Nagios instead: 0 ok, \
    1 warning, 2 critical, 3 unknown or an invalid command line.";

/// The name with those of its parents, such as `lltop demo doctor`.
pub fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

/// Every spelling of a flag, hidden aliases too.
pub fn spellings(arg: &Arg) -> Vec<String> {
    let shorts = arg.get_short().into_iter();
    let shorts = shorts.chain(arg.get_all_short_aliases().unwrap_or_default());
    let longs = arg.get_long().into_iter();
    let longs = longs.chain(arg.get_all_aliases().unwrap_or_default());
    shorts
        .map(|short| format!("-{short}"))
        .chain(longs.map(|long| format!("--{long}")))
        .collect()
}

pub fn takes_value(arg: &Arg) -> bool {
    arg.get_action().takes_values()
}

/// Every spelling and fixed value of a flag that a script may use.
pub fn words(arg: &Arg) -> Vec<String> {
    let mut words = spellings(arg);
    words.extend(arg.get_index().map(|index| format!("OPERAND{index}")));
    let name = arg
        .get_long()
        .map(|long| format!("--{long}"))
        .or_else(|| words.first().cloned())
        .unwrap_or_default();
    for value in arg.get_possible_values() {
        let spellings = value.get_name_and_aliases();
        words.extend(spellings.map(|value| format!("{name}={value}")));
    }
    words.extend(arg.get_env().map(|name| format!("${}", name.display())));
    words
}
