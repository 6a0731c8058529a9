//! The versions of the modules, the tools and the kernel, now and after the next boot.

use super::Definition;
use crate::Thresholds;
use crate::evidence::{DEVICE_LIST, Evidence, IDENTITY, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition = Definition::of_nodes(
    "versions",
    |_| true,
    &[IDENTITY, DEVICE_LIST, TOOLS, KERNEL, MODULE, NEXT_KERNEL],
    judge,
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

fn judge(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let kernel = findings
        .optional("the kernel", evidence.text(&KERNEL))
        .map(str::trim);
    if let Some(kernel) = kernel {
        findings.setting("kernel", None, kernel);
    }
    let next = findings
        .optional("the next kernel", evidence.text(&NEXT_KERNEL))
        .unwrap_or_default();
    if let (Some(next), Some("1")) = (field(next, "kernel"), field(next, "modinfo")) {
        findings
            .warning(format!("{next} has no Lustre module, so Lustre will not mount after a reboot"))
            .about("next kernel")
            .advise("install the Lustre module for that kernel or keep the running one as the default, and lock both versions together");
    }

    let Some(loaded) = evidence.version() else {
        evidence.params(&IDENTITY)?;
        return Err(Unread::new(
            "`lctl` shows no version",
            "check that the Lustre modules are loaded",
        ));
    };
    findings.setting("Lustre", None, &loaded);
    let tools = findings.optional("the tools", evidence.text(&TOOLS));
    if let Some(tools) = tools
        .and_then(|text| text.split_whitespace().last())
        .filter(|tools| *tools != loaded)
    {
        findings
            .warning(format!("are {tools}, but the loaded modules are {loaded}"))
            .about("tools")
            .advise("install the tools and the modules of one release, and reload the modules");
    }
    let module = findings.optional("the installed module", evidence.text(&MODULE));
    if let Some(installed) = module
        .and_then(|text| field(text, "version"))
        .filter(|installed| *installed != loaded)
    {
        findings
            .warning(format!("{installed} is installed, but {loaded} is loaded"))
            .about("module")
            .advise("reload the modules or reboot, to finish the update");
    }
    Ok(())
}
