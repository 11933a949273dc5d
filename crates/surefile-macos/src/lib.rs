//! The macOS calls that neither the standard library nor `rustix` wraps. Internal to surefile.
//!
//! They need unsafe code, and have a crate of their own so that the others can forbid that. On other systems the
//! crate is empty.

#![cfg(target_os = "macos")]

use std::ffi::{c_int, c_uint, c_void};
use std::io;
use std::os::fd::{AsFd, AsRawFd};

/// From `sys/acl.h`, which the `libc` crate leaves out.
const ACL_TYPE_EXTENDED: c_uint = 0x100;

unsafe extern "C" {
    fn acl_get_fd_np(fd: c_int, acl_type: c_uint) -> *mut c_void;
    fn acl_free(acl: *mut c_void) -> c_int;
}

/// Whether the volume that holds `file` declares that it supports `RENAME_SWAP`. See `getattrlist(2)`.
pub fn volume_can_swap(file: impl AsFd) -> io::Result<bool> {
    #[repr(C)]
    struct Reply {
        len: u32,
        volume: libc::vol_capabilities_attr_t,
    }

    let mut request = libc::attrlist {
        bitmapcount: libc::ATTR_BIT_MAP_COUNT,
        reserved: 0,
        commonattr: 0,
        volattr: libc::ATTR_VOL_INFO | libc::ATTR_VOL_CAPABILITIES,
        dirattr: 0,
        fileattr: 0,
        forkattr: 0,
    };
    let mut reply =
        Reply { len: 0, volume: libc::vol_capabilities_attr_t { capabilities: [0; 4], valid: [0; 4] } };
    let fd = file.as_fd().as_raw_fd();
    // SAFETY: The descriptor is open, and the kernel writes no more than the stated size into `reply`.
    let result = unsafe {
        libc::fgetattrlist(fd, (&raw mut request).cast(), (&raw mut reply).cast(), size_of::<Reply>(), 0)
    };
    if result == -1 {
        return Err(io::Error::last_os_error());
    }
    // A capability's bit means something only if the same bit is set in `valid`.
    let index = libc::VOL_CAPABILITIES_INTERFACES;
    Ok(reply.volume.valid[index] & reply.volume.capabilities[index] & libc::VOL_CAP_INT_RENAME_SWAP != 0)
}

/// Whether an open file has an ACL. On a volume that has no ACLs, the error may be `ENOTSUP`.
pub fn has_acl(file: impl AsFd) -> io::Result<bool> {
    // SAFETY: The descriptor is open.
    let acl = unsafe { acl_get_fd_np(file.as_fd().as_raw_fd(), ACL_TYPE_EXTENDED) };
    if acl.is_null() {
        let error = io::Error::last_os_error();
        return if error.raw_os_error() == Some(libc::ENOENT) { Ok(false) } else { Err(error) };
    }
    // SAFETY: The ACL was just allocated by the system, and is not used again.
    unsafe { acl_free(acl) };
    Ok(true)
}
