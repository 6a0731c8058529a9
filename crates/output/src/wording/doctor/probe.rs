//! Why a check could not be made.

use lltop_model::observation::ProbeFailure;
use lltop_model::units::duration;

/// The message for this area's evidence.
pub fn message(failure: &ProbeFailure) -> String {
    use ProbeFailure::*;
    match failure {
        NoResponse => "no response from the node".into(),
        DeadlinePassed => "the run's deadline passed before this check was done".into(),
        Lockdown => "kernel lockdown (Secure Boot) blocks debugfs, even for root".into(),
        RootRefused { program } => format!("`{program}` may need root, which the node refused"),
        NotInstalled { program } => format!("`{program}` is not installed"),
        ProbeNotRun { probe } => format!("{probe} was not run"),
        ProbeFailed { probe } => format!("{probe} failed"),
        ProbeKilled { probe } => format!("{probe} was ended by a signal"),
        ProbeHung { probe, timeout_s } => {
            format!("{probe} hung: no response in {}", duration(*timeout_s))
        }
        ProbeStillStuck { probe } => {
            format!("{probe} from an earlier run is still stuck, and was not started again")
        }
        OutputTooLong { probe } => format!("{probe} printed more than the limit"),
        OutputUnreadable { probe } => format!("{probe} printed nothing that lltop can read"),
        NoParameters { probe } => format!("{probe} found no parameters"),
        NoVersion => "`lctl` shows no version".into(),
        NoEnaInterface => "no interface has ENA counters".into(),
        NoAllowanceCounters => "the interface has no allowance counters".into(),
        NothingMounted => "no Lustre file system is mounted or configured".into(),
        NoFileSystem => "`lfs df` lists no file system".into(),
        LeftOutOfDf => "missing from the output of `lfs df`".into(),
        DfError { error } => format!("`lfs df` says: {error}"),
        TooFewOsts => "fewer than two OSTs were read".into(),
        QuotaIncomplete => "a target did not report its part of the use".into(),
        UnknownRecoveryStatus { status } => {
            format!("lltop does not know the recovery status {status}")
        }
    }
}
