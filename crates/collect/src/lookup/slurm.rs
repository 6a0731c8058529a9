//! Slurm's jobs, from `squeue`.

use std::sync::Arc;

use lltop_model::names::Job;
use nix::unistd::getuid;

use super::listing::{CommandError, Jobs, Listing, expand, run};

pub(super) async fn list_jobs() -> Result<Listing, CommandError> {
    let marks = Marks::new();
    // These variables would silently narrow the list.
    let narrowing = std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| name.starts_with("SQUEUE_"));
    let mut args: Vec<String> = narrowing.flat_map(|name| ["-u".to_owned(), name]).collect();
    // No `-t`: RUNNING leaves out a job that has a flag beside it, such as STOPPED or RESIZING.
    args.extend(["squeue", "-a", "-h", "-o", &marks.format()].map(str::to_owned));
    let mut jobs = marks.parse(&run("env", &args).await?);

    let hides_jobs = sees_only_own(&jobs).await;
    if hides_jobs {
        // A node that is shared with a hidden job would look like this user's alone.
        jobs.values_mut().for_each(|job| job.nodes.clear());
    }
    Ok(Listing { jobs, hides_jobs })
}

/// Under `PrivateData=jobs`, `squeue` silently leaves out the jobs of other users.
async fn sees_only_own(jobs: &Jobs) -> bool {
    let own = getuid().to_string();
    if getuid().is_root() || jobs.values().any(|job| job.uid.as_deref() != Some(&own)) {
        return false;
    }
    let config = run("scontrol", &["show", "config"].map(str::to_owned)).await;
    config.is_ok_and(|config| {
        let mut settings = config.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, value)| key.trim() == "PrivateData" && value.contains("jobs"))
    })
}

/// Random separators in the output of `squeue`. A user may put any text in a job's name and
/// account, but cannot guess these, and so cannot forge a field or another job.
pub struct Marks {
    /// Precedes each job.
    pub job: String,
    /// Precedes its name.
    pub name: String,
}

impl Marks {
    fn new() -> Self {
        let [job, name] = [(); 2].map(|()| format!("{:016x}|", fastrand::u64(..)));
        Self { job, name }
    }

    /// `%A` is the number in `SLURM_JOB_ID`, also of an array's task or a heterogeneous job's part.
    fn format(&self) -> String {
        format!("{}%A|%i|%u|%U|%T|%N|%a|{}%j", self.job, self.name)
    }

    /// Parses the output of `squeue`.
    pub fn parse(&self, text: &str) -> Jobs {
        let mut jobs = Jobs::new();
        let records = text.split(&self.job).skip(1);
        for (id, mut job) in records.filter_map(|record| self.parse_job(record)) {
            // `SLURM_CLUSTERS` may name several clusters, whose numbers overlap.
            if let Some(namesake) = jobs.remove(&id) {
                job = Job {
                    nodes: [namesake.nodes, job.nodes].concat(),
                    ..Job::default()
                };
            }
            jobs.insert(id, job);
        }
        jobs
    }

    /// `None` for a job that still waits for its nodes.
    fn parse_job(&self, record: &str) -> Option<(Arc<str>, Job)> {
        let (fields, name) = record.split_once(&self.name)?;
        let fields = fields.strip_suffix('|')?.splitn(7, '|');
        let [id, alias, user, uid, state, nodes, account] =
            Vec::from_iter(fields).try_into().ok()?;
        let known = |text: &str| {
            let line = text.lines().next()?;
            (!line.is_empty() && line != "(null)").then(|| line.to_owned())
        };
        known(nodes)?;
        let job = Job {
            alias: known(alias).filter(|alias| alias != id),
            uid: known(uid).map(Arc::from),
            user: known(user).map(Arc::from),
            account: known(account),
            name: known(name),
            // A suspended job keeps its nodes, and the traffic there is another's.
            nodes: match state {
                "SUSPENDED" => Vec::new(),
                _ => expand(&as_node_set(nodes)),
            },
            is_from_slurm: true,
        };
        Some((id.into(), job))
    }
}

/// Slurm lets a range outgrow its padding, as in `n[08-101]`. A node set needs `n[08-99,100-101]`.
fn as_node_set(host_list: &str) -> String {
    let split_range = |piece: &str| {
        let (first, rest) = piece.split_once('-')?;
        let last = rest.strip_suffix([',', ']'])?;
        let is_range = [first, last].iter().all(|end| end.parse::<u64>().is_ok());
        (is_range && first.starts_with('0') && last.len() > first.len()).then(|| {
            let [nines, zeros] = ["9", "0"].map(|digit| digit.repeat(first.len()));
            format!("{first}-{nines},1{zeros}-{rest}")
        })
    };
    host_list
        .split_inclusive(['[', ',', ']'])
        .map(|piece| split_range(piece).unwrap_or_else(|| piece.to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Jobs {
        let [job, name] = ["<", ">"].map(str::to_owned);
        Marks { job, name }.parse(text)
    }

    #[test]
    fn an_array_task_is_known_by_its_own_number() {
        let jobs = parse(
            "<37|36_1|ann|1000|RUNNING|n[08-10],gpu1|(null)|>a|b\n\
             <38|38|ann|1000|SUSPENDED|n1|x|>name\n<36|36_[2-9]|ann|1000|PENDING||x|>name\n",
        );
        assert_eq!(Vec::from_iter(jobs.keys().map(|id| &**id)), ["37", "38"]);
        let job = &jobs["37"];
        assert_eq!(
            [&job.alias, &job.account, &job.name].map(Option::as_deref),
            [Some("36_1"), None, Some("a|b")]
        );
        assert_eq!(job.nodes.join(" "), "gpu1 n08 n09 n10");
        assert!(jobs["38"].nodes.is_empty());
    }

    #[test]
    fn a_number_that_two_clusters_use_has_no_owner() {
        let jobs = parse(
            "CLUSTER: a\n<7|7|ann|1000|RUNNING|a1|x|>one\n\nCLUSTER: b\n<7|7|bob|1001|RUNNING|b1|x|>two\n",
        );
        assert_eq!((&jobs["7"].uid, &jobs["7"].name), (&None, &None));
        assert_eq!(jobs["7"].nodes.join(" "), "a1 b1");
    }

    /// As `scontrol show hostlist` folds these names.
    #[test]
    fn a_range_may_outgrow_its_padding() {
        let names = (8..=101).map(|number| format!("n{number:02}"));
        let others = ["r-0", "r-1", "r-10", "r-11"].map(str::to_owned);
        assert_eq!(
            expand(&as_node_set("n[08-101],r-[0-1,10-11]")).join(" "),
            Vec::from_iter(names.chain(others)).join(" ")
        );
        assert_eq!(expand(&as_node_set("n[0-10]")).len(), 11);
    }
}
