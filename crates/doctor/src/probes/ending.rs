//! What the driver's error means for a probe.

use std::ops::RangeInclusive;
use std::time::Duration;

use lltop_collect::driver::{ErrorCause, HostError, HostShell, Remedy};
use lltop_model::observation::{DoctorAdvice, ProbeFailure};
use lltop_transport::sudo::SudoFailure;
use lltop_transport::{Fault, Reply, denial};

use super::data::{Probe, ProbeEnd, ProbeResult};
use super::error::ProbeError;
use super::output::Output;

/// The statuses of `timeout` after it has killed a command.
const KILLED: [i32; 2] = [124, 137];
/// Up to SIGTERM. Higher statuses are negated errnos, with which `lnetctl` may exit.
const SIGNALLED: RangeInclusive<i32> = 129..=143;

/// The result of the probe that `shell` has just run.
pub(super) fn classify(
    probe: &Probe,
    stdout: Output,
    error: Option<HostError>,
    shell: &HostShell,
    timeout: Duration,
) -> ProbeResult {
    let had_root = shell.had_root();
    let (lacked_root, mut met_lockdown) = (probe.as_root && !had_root, false);
    let ending = error.map_or(ProbeEnd::Succeeded, |error| match &error.cause {
        ErrorCause::Transport(Fault::Timeout(_)) => hung(probe, timeout),
        ErrorCause::CommandFailed(reply) if KILLED.contains(&reply.status) => hung(probe, timeout),
        // Its output so far must not be taken for all of it.
        ErrorCause::CommandFailed(reply) if SIGNALLED.contains(&reply.status) => {
            let cause = ProbeFailure::ProbeKilled {
                probe: probe.name.into(),
            };
            ProbeEnd::Lost(
                ProbeError::new(cause, DoctorAdvice::RunByHand).with_error(reply.complaint()),
            )
        }
        ErrorCause::CommandFailed(reply) => {
            met_lockdown =
                probe.program == "lctl" && denial::shows_lockdown(reply.stderr.lines(), had_root);
            ProbeEnd::Failed(match shell.refusal(probe.program).filter(|_| lacked_root) {
                Some(refused) => refusal(probe, refused),
                None if met_lockdown => ProbeError::lockdown(),
                None => failure(probe, reply, had_root),
            })
        }
        _ => ProbeEnd::Lost(lost(probe, &error)),
    });
    ProbeResult {
        stdout,
        ending,
        lacked_root,
        met_lockdown,
    }
}

fn hung(probe: &Probe, timeout: Duration) -> ProbeEnd {
    let cause = ProbeFailure::ProbeHung {
        probe: probe.name.into(),
        timeout_s: timeout.as_secs_f64(),
    };
    ProbeEnd::Hung(ProbeError::new(cause, DoctorAdvice::FindAwaitedTarget))
}

fn lost(probe: &Probe, error: &HostError) -> ProbeError {
    let cause = match error.cause {
        ErrorCause::Deadline => {
            return ProbeError::new(ProbeFailure::DeadlinePassed, DoctorAdvice::RaiseDeadline);
        }
        ErrorCause::Transport(Fault::ResponseTooLong(_) | Fault::LineTooLong) => {
            ProbeFailure::OutputTooLong {
                probe: probe.name.into(),
            }
        }
        _ => ProbeFailure::NoResponse,
    };
    let remedy = error.remedy.to_string();
    ProbeError::new(cause, DoctorAdvice::FixAccess { remedy }).with_error(error.to_string())
}

fn refusal(probe: &Probe, error: &HostError) -> ProbeError {
    let cause = ProbeFailure::RootRefused {
        program: probe.program.into(),
    };
    let advice = match &error.remedy {
        Remedy::SudoSetup(remedy) => DoctorAdvice::FixAccess {
            remedy: remedy.clone(),
        },
        _ => DoctorAdvice::AllowRoot,
    };
    ProbeError::new(cause, advice).with_error(error.to_string())
}

fn failure(probe: &Probe, reply: &Reply, is_root: bool) -> ProbeError {
    if let Some(SudoFailure::NotFound(program)) = SudoFailure::of(reply) {
        return ProbeError::new(
            ProbeFailure::NotInstalled {
                program: program.to_string(),
            },
            DoctorAdvice::InstallProgram,
        );
    }
    // ENOENT, which is also what debugfs looks like without root.
    if probe.args.first() == Some(&"get_param") && reply.status == 2 {
        let advice = if is_root {
            DoctorAdvice::CheckDebugfs
        } else {
            DoctorAdvice::CheckRootAccess
        };
        return ProbeError::new(
            ProbeFailure::NoParameters {
                probe: probe.name.into(),
            },
            advice,
        );
    }
    // `lnetctl` reports in YAML, with the reason in the middle.
    let reason = reply
        .stderr
        .lines()
        .find_map(|line| line.trim().strip_prefix("descr:"));
    let reason = reason.map_or_else(
        || reply.complaint(),
        |reason| reason.trim_matches([' ', '!', '"']).to_owned(),
    );
    ProbeError::new(
        ProbeFailure::ProbeFailed {
            probe: probe.name.into(),
        },
        DoctorAdvice::RunByHand,
    )
    .with_error(reason)
}
