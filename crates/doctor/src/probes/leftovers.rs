//! Probes that an earlier run left behind. A process in an uninterruptible wait outlives its
//! deadline, and cron would add another every few minutes. The process table is the only record,
//! since lltop writes nothing on a node.

use super::data::Probe;

pub const PROCESS_AGES: Probe = Probe::new(
    "the search for stuck probes",
    "sh",
    &[
        "-c",
        "echo \"uid $(id -u)\"; for program in lfs lctl lnetctl; do command -v $program; done; \
         ps -eo pid,etimes,args | grep -E '[ /](lfs|lctl|lnetctl) '",
    ],
);

/// `ps` gives a process that starts while it runs a negative age, which it prints as 130 years.
const WRAPPED_AGE_S: u64 = 1 << 31;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leftover {
    pub pid: u32,
    pub age_s: u64,
}

pub fn login_is_root(listing: &str) -> bool {
    listing.lines().any(|line| line == "uid 0")
}

/// The oldest process in `listing` that runs the very command of `probe`.
pub fn find(listing: &str, probe: &Probe) -> Option<Leftover> {
    let command = Vec::from_iter([probe.program].iter().chain(probe.args).copied());
    let wanted = probe
        .runs
        .map_or(command, |words| words.split(' ').collect());
    let (program, args) = wanted.split_first()?;
    let is_program = |word: &str| {
        word == *program
            || (word.rsplit('/').next() == Some(program)
                && listing.lines().any(|path| path == word))
    };
    let runs_probe = |words: &[&str]| {
        words.split_first().is_some_and(|(first, rest)| {
            is_program(first) && (rest == args || (probe.runs.is_some() && rest.starts_with(args)))
        })
    };
    let leftovers = listing.lines().filter_map(|line| {
        let words = Vec::from_iter(line.split_whitespace());
        let [pid, age, command @ ..] = &words[..] else {
            return None;
        };
        // A wrapper script shows as its interpreter, then its own path.
        let wrapped = command
            .split_first()
            .filter(|(first, _)| first.ends_with("sh") || first.contains("python"));
        let wrapped = wrapped.map(|(_, rest)| rest);
        (runs_probe(command) || wrapped.is_some_and(runs_probe)).then_some(())?;
        Some(Leftover {
            pid: pid.parse().ok()?,
            age_s: age
                .parse()
                .ok()
                .map(|age_s| if age_s < WRAPPED_AGE_S { age_s } else { 0 })?,
        })
    });
    leftovers.max_by_key(|leftover| leftover.age_s)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_starts_during_the_listing_is_new() {
        let found = find("7 4123168608 lfs df\n", &Probe::new("", "lfs", &["df"]));
        assert_eq!(found, Some(Leftover { pid: 7, age_s: 0 }));
    }

    #[test]
    fn only_the_same_command_counts() {
        let probe = Probe::new("", "lfs", &["df"]);
        let others = "/usr/bin/lfs\n7 900 watch /usr/bin/lfs df\n8 900 lfs df -h\n9 900 /opt/lfs df\n\
                      10 900 sh -c lfs df\n";
        assert_eq!(find(others, &probe), None);
        let listing = format!("{others}11 5 lfs df\n12 300 /usr/bin/lfs df\n");
        assert_eq!(
            find(&listing, &probe),
            Some(Leftover {
                pid: 12,
                age_s: 300
            })
        );
    }
}
