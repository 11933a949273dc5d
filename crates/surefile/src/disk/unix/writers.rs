//! Finds out from Linux's `/proc` how other programs have a file open.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use rustix::fs::OFlags;

/// The id of a process that writes a stream to this file without appending, as after a shell's `>`.
/// Only the processes that this user may inspect are seen.
pub(in crate::disk) fn non_appending_writer(path: &Path) -> Option<u32> {
    fs::read_dir("/proc").ok()?.flatten().find_map(|process| {
        let id = process.file_name().to_str()?.parse().ok()?;
        let dir = process.path();
        // Links are read and not followed, since one of them may lead to a network disk that hangs.
        let mut descriptors = fs::read_dir(dir.join("fd"))
            .ok()?
            .flatten()
            .filter(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|target| target == path));
        descriptors.any(|descriptor| is_mid_stream(&dir, &descriptor.file_name()) == Some(true)).then_some(id)
    })
}

/// A program that also reads the file is assumed to seek before it writes, so it does not count.
fn is_mid_stream(process: &Path, descriptor: &OsStr) -> Option<bool> {
    let info = fs::read_to_string(process.join("fdinfo").join(descriptor)).ok()?;
    let field = |name| info.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let flags = OFlags::from_bits_retain(u32::from_str_radix(field("flags:")?, 8).ok()?);
    Some(flags & (OFlags::RWMODE | OFlags::APPEND) == OFlags::WRONLY && field("pos:")? != "0")
}
