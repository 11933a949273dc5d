//! File leases and `sync_file_range`, which neither the standard library nor `rustix` wraps. Internal to surefile.
//!
//! The calls need unsafe code. They have a crate of their own so that the others can forbid that. On other systems the
//! crate is empty.

#![cfg(target_os = "linux")]

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// From `asm-generic/fcntl.h`. The `libc` crate lacks it.
const F_SETSIG: c_int = 10;

/// Takes a read lease on a file that was opened only to read, and gives it back at once.
///
/// The error is [`io::ErrorKind::WouldBlock`] if any process has the file open for writing. Only the file's owner and
/// root may take a lease.
pub fn probe_read_lease(file: &File) -> io::Result<()> {
    // If a program opens the file to write while the lease is held, the kernel signals this process. The default
    // signal, SIGIO, would kill it. SIGURG is ignored unless the process has asked for it.
    fcntl(file, F_SETSIG, libc::SIGURG)?;
    fcntl(file, libc::F_SETLEASE, libc::F_RDLCK)?;
    fcntl(file, libc::F_SETLEASE, libc::F_UNLCK)
}

/// Starts writing a file's content to the disk, and does not wait. A later sync then has less to wait for.
pub fn start_writeback(file: &File) -> io::Result<()> {
    // SAFETY: The descriptor is open while `file` is borrowed, and no argument is a pointer.
    let result = unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn fcntl(file: &File, command: c_int, argument: c_int) -> io::Result<()> {
    // SAFETY: The descriptor is open while `file` is borrowed, and both commands take an integer, not a pointer.
    let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
