//! Chooses the devices for a change of parameter. People paste the command as root, so it must
//! touch only what its finding is about.

use lltop_model::observation::{DeviceSelection, DoctorAdvice, ParameterChange};

use crate::probes::{DeviceParam, Params};

/// Whether a change can be taken back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undo {
    /// By setting the old value.
    OldValue,
    /// Lustre refuses to set the old value again.
    Impossible,
}

/// The step that sets the `wrong` parameters, which share a key, a file system and a value. All of
/// the file system's devices are selected only if all are wrong.
pub fn set_param(
    params: &Params,
    wrong: &[DeviceParam],
    to: f64,
    undo: Undo,
) -> Option<DoctorAdvice> {
    let (first, others) = wrong.split_first()?;
    let is_alike = |it: &DeviceParam| it.kind == first.kind && it.fs() == first.fs();
    let alike = params.with_key(first.key).filter(is_alike);
    let is_all = alike.filter(|it| !it.is_of_server()).count() <= wrong.len();
    Some(DoctorAdvice::SetParameter(ParameterChange {
        kind: first.kind.to_owned(),
        devices: match first.fs().filter(|_| is_all) {
            Some(fs) => DeviceSelection::FileSystem(fs.to_owned()),
            None => DeviceSelection::Device {
                name: first.device.to_owned(),
                others: others.len(),
            },
        },
        key: first.key.to_owned(),
        value: to.to_string(),
        old_value: first.value.to_owned(),
        can_undo: undo == Undo::OldValue,
    }))
}
