//! One culprit moves most of a file system's many bytes.

use lltop_model::units::{self, MIB};

use super::blame::blame;
use super::scene::{Scene, Scope, bytes};
use super::{Draft, Verdict, advice, words};

/// About what one OST gives, so less takes nothing from anyone.
const LEAST_BYTES_PER_S: f64 = 500.0 * MIB;

/// On a large file system it takes more to matter.
const LEAST_BYTES_PER_S_AND_OST: f64 = 20.0 * MIB;

pub(super) fn check(scene: &Scene) -> Verdict {
    let hogs = scene
        .file_systems
        .iter()
        .filter_map(|scope| hog(scene, scope));
    (!scene.file_systems.is_empty()).then(|| hogs.collect())
}

fn hog(scene: &Scene, scope: &Scope) -> Option<Draft> {
    let (osts, names) = (scene.within(scope), &scene.frame.names);
    let least = LEAST_BYTES_PER_S.max(LEAST_BYTES_PER_S_AND_OST * osts.len() as f64);
    if osts.iter().map(|ost| bytes(&ost.load)).sum::<f64>() < least {
        return None;
    }
    let blame = blame(scene, scope, bytes).filter(|blame| blame.amount >= least)?;
    let verb = match blame.load.write_bytes.rate / blame.amount {
        ..0.01 => "reads",
        0.99.. => "writes",
        _ => "reads and writes",
    };
    let message = format!(
        "{} {verb} {}, {} of all bytes on {}",
        words::culprit(&blame, names),
        words::bandwidth(blame.amount),
        units::percent(blame.share()),
        scope.fs,
    );
    Some(Draft {
        places: blame.places(scene, scope, bytes),
        share: Some(blame.share()),
        message,
        advice: advice::contact_owner(&blame.who, names)
            + " If it slows others, ask them to reduce or postpone this I/O.",
        held: blame.held || osts.iter().any(|ost| ost.is_held()),
        who: blame.who,
    })
}
