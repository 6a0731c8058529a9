//! The kernel's tables of inodes, directory entries and open files.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::NodeResponse;

pub const FILES: &str = "/proc/sys/fs/inode-nr /proc/sys/fs/dentry-state /proc/sys/fs/file-nr";

pub fn read(
    response: &NodeResponse,
    _: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    response.lines("/proc/sys/fs/inode-nr")?;
    let inodes = response.numbers("/proc/sys/fs/inode-nr");
    let dentries = response.numbers("/proc/sys/fs/dentry-state");
    let files = response.numbers("/proc/sys/fs/file-nr");
    let open = files.gauge(0) - files.gauge(1);
    section.push(
        "",
        [inodes.gauge(0), dentries.gauge(0), dentries.gauge(1), open],
    );
    Ok(())
}
