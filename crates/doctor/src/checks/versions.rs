//! The versions of the modules, the tools and the kernel, now and after the next boot.

use lltop_model::entity::Entity;
use lltop_model::observation::{
    DoctorAdvice, ObservationKind, OptionalPart, ProbeFailure, SettingsEvidence,
};

use super::definition::Check;
use crate::findings::Findings;
use crate::probes::{DEVICE_LIST, IDENTITY, NodeData, Probe, ProbeError};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_nodes(
    ObservationKind::Versions,
    |_| true,
    &[IDENTITY, DEVICE_LIST, TOOLS, KERNEL, MODULE, NEXT_KERNEL],
    evaluate,
);

const TOOLS: Probe = Probe::new("`lctl --version`", "lctl", &["--version"]);
const KERNEL: Probe = Probe::new("`uname -r`", "uname", &["-r"]);
const MODULE: Probe = Probe::new("`modinfo lustre`", "modinfo", &["lustre"]);
/// Without grubby, or without the root that it needs, the newest image is the likeliest.
const NEXT_KERNEL: Probe = Probe::new(
    "the search for the next kernel",
    "sh",
    &[
        "-c",
        "image=$(grubby --default-kernel 2>/dev/null | grep vmlinuz-) || \
         image=$(ls -v /boot/vmlinuz-* 2>/dev/null | tail -n 1); \
         [ -n \"$image\" ] || exit 0; echo \"kernel: ${image##*vmlinuz-}\"; \
         modinfo -k \"${image##*vmlinuz-}\" lustre >/dev/null 2>&1; echo \"modinfo: $?\"",
    ],
);

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
}

fn evaluate(data: &NodeData, _: &Thresholds, findings: &mut Findings) -> Result<(), ProbeError> {
    let kernel = findings
        .optional(OptionalPart::Kernel, data.text(&KERNEL))
        .map(str::trim);
    if let Some(kernel) = kernel {
        findings.setting(Entity::Setting("kernel".into()), None, [kernel]);
    }
    let next = findings
        .optional(OptionalPart::NextKernel, data.text(&NEXT_KERNEL))
        .unwrap_or_default();
    if let (Some(next), Some("1")) = (field(next, "kernel"), field(next, "modinfo")) {
        findings
            .warning(SettingsEvidence::NextKernelLacksModule {
                kernel: next.to_owned(),
            })
            .about(Entity::Setting("next kernel".into()))
            .advise(DoctorAdvice::InstallModuleForKernel);
    }

    let Some(loaded) = data.version() else {
        data.params(&IDENTITY)?;
        return Err(ProbeError::new(
            ProbeFailure::NoVersion,
            DoctorAdvice::LoadModules,
        ));
    };
    findings.setting(Entity::Setting("Lustre".into()), None, [loaded.as_str()]);
    let tools = findings.optional(OptionalPart::Tools, data.text(&TOOLS));
    if let Some(tools) = tools
        .and_then(|text| text.split_whitespace().last())
        .filter(|tools| *tools != loaded)
    {
        findings
            .warning(SettingsEvidence::ToolsDiffer {
                tools: tools.to_owned(),
                loaded: loaded.clone(),
            })
            .about(Entity::Setting("tools".into()))
            .advise(DoctorAdvice::InstallOneRelease);
    }
    let module = findings.optional(OptionalPart::InstalledModule, data.text(&MODULE));
    if let Some(installed) = module
        .and_then(|text| field(text, "version"))
        .filter(|installed| *installed != loaded)
    {
        findings
            .warning(SettingsEvidence::ModuleDiffers {
                installed: installed.to_owned(),
                loaded,
            })
            .about(Entity::Setting("module".into()))
            .advise(DoctorAdvice::ReloadModules);
    }
    Ok(())
}
