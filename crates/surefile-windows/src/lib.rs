//! The few Windows calls that neither the standard library nor a well-kept crate wraps. Internal to surefile.
//!
//! They need unsafe code, and have a crate of their own so that the others can forbid that. Each function only wraps
//! its call. On other systems the crate is empty.

#![cfg(windows)]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::ptr;

use windows_sys::Win32::Foundation::{ERROR_HANDLE_EOF, ERROR_INSUFFICIENT_BUFFER, ERROR_MORE_DATA};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION, GetKernelObjectSecurity,
    LABEL_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FileBasicInfo, FileStreamInfo, GetFileInformationByHandleEx, GetFinalPathNameByHandleW,
    MoveFileExW, SetFileInformationByHandle,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// A file's owner, group, access list and integrity label, as the bytes of a self-relative security descriptor.
pub fn security_descriptor(file: &File) -> io::Result<Vec<u8>> {
    const PARTS: u32 = OWNER_SECURITY_INFORMATION
        | GROUP_SECURITY_INFORMATION
        | DACL_SECURITY_INFORMATION
        | LABEL_SECURITY_INFORMATION;
    // The buffer is made of `u32`s because the call needs that alignment.
    let mut words = vec![0_u32; 256];
    loop {
        let (size, mut needed) = (size_of_val(words.as_slice()) as u32, 0);
        // SAFETY: the handle is open, and the buffer is `size` bytes long.
        let result = check(unsafe {
            GetKernelObjectSecurity(file.as_raw_handle(), PARTS, words.as_mut_ptr().cast(), size, &mut needed)
        });
        match result {
            Err(error) if has_code(&error, ERROR_INSUFFICIENT_BUFFER) && needed > size => {
                words = vec![0; needed.div_ceil(4) as usize];
            }
            other => return other.map(|()| words.into_iter().flat_map(u32::to_ne_bytes).collect()),
        }
    }
}

/// Whether a file has a stream besides its content, such as the mark of a download.
pub fn has_other_streams(file: &File) -> io::Result<bool> {
    // Room for the entry of the content alone: a header of 24 bytes, and the name `::$DATA`.
    let mut entries = [0_u64; 6];
    // SAFETY: the handle is open, and the buffer is aligned for `FILE_STREAM_INFO` and as long as is stated.
    let result = check(unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileStreamInfo,
            entries.as_mut_ptr().cast(),
            size_of_val(&entries) as u32,
        )
    });
    match result {
        // An entry begins with the offset of the next one.
        Ok(()) => Ok(entries[0] as u32 != 0),
        Err(error) if has_code(&error, ERROR_MORE_DATA) => Ok(true),
        Err(error) if has_code(&error, ERROR_HANDLE_EOF) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Replaces the attributes of an open file or directory, and leaves its times as they are.
pub fn set_attributes(file: &File, attributes: u32) -> io::Result<()> {
    let info = FILE_BASIC_INFO { FileAttributes: attributes, ..Default::default() };
    let size = size_of_val(&info) as u32;
    // SAFETY: the handle is open, and `info` has the type and size that are stated.
    check(unsafe {
        SetFileInformationByHandle(file.as_raw_handle(), FileBasicInfo, ptr::from_ref(&info).cast(), size)
    })
}

/// The verbatim path of an open file, with each name as the disk spells it. The file may be a link.
pub fn final_path(file: &File) -> io::Result<PathBuf> {
    let mut units = vec![0_u16; 512];
    loop {
        // SAFETY: the handle is open, and the buffer is as long as is stated.
        let len = unsafe {
            GetFinalPathNameByHandleW(file.as_raw_handle(), units.as_mut_ptr(), units.len() as u32, 0)
        } as usize;
        match len {
            0 => return Err(io::Error::last_os_error()),
            _ if len < units.len() => return Ok(OsString::from_wide(&units[..len]).into()),
            _ => units.resize(len + 1, 0),
        }
    }
}

/// Moves a file or directory within its volume, and fails if the new name exists.
pub fn move_no_replace(from: &Path, to: &Path) -> io::Result<()> {
    let (from, to) = (nul_terminated(from)?, nul_terminated(to)?);
    // SAFETY: both strings end in a NUL.
    check(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), 0) })
}

/// Limits this process's memory for the rest of its life, and stops a crash from showing a dialog.
pub fn confine_this_process(max_memory: usize) -> io::Result<()> {
    let flags = JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: this handle stands for the calling process, and is always valid.
    let process = unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) };
    // A job lasts as long as it has a process.
    put_in_job(process, flags, max_memory).map(drop)
}

/// Kills the child and its later descendants when the returned handle is closed, which includes this process's exit.
pub fn end_with_handle(child: &Child) -> io::Result<OwnedHandle> {
    put_in_job(child.as_handle(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, 0)
}

fn put_in_job(process: BorrowedHandle<'_>, flags: u32, max_memory: usize) -> io::Result<OwnedHandle> {
    let mut limits =
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION { ProcessMemoryLimit: max_memory, ..Default::default() };
    limits.BasicLimitInformation.LimitFlags = flags;
    // SAFETY: both arguments may be null, and the result is null or a new handle that nothing else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: both handles are open, and the limits have the type and size that are stated.
    unsafe {
        check(SetInformationJobObject(job.as_raw_handle(), class, ptr::from_ref(&limits).cast(), size))?;
        check(AssignProcessToJobObject(job.as_raw_handle(), process.as_raw_handle()))?;
    }
    Ok(job)
}

fn nul_terminated(path: &Path) -> io::Result<Vec<u16>> {
    let units: Vec<_> = path.as_os_str().encode_wide().collect();
    if units.contains(&0) {
        Err(io::ErrorKind::InvalidFilename.into())
    } else {
        Ok([units, vec![0]].concat())
    }
}

fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}
