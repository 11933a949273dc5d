//! Closing a deleted file on another thread.
//!
//! On Unix, a deleted file's space is freed when its last handle is closed. That takes milliseconds for a large file, and
//! on some disks it waits for the device even for a small one. No caller needs to wait for it.

use std::fs::File;
use std::thread;

/// An open file. Dropping this closes it on another thread.
#[derive(Debug)]
pub(crate) struct BackgroundClose(Option<File>);

impl BackgroundClose {
    /// Returns `None`, and closes the file, where an open handle would keep a deleted file visible: on Windows, and on NFS
    /// and FUSE, which give it a hidden name.
    pub(super) fn new(file: File) -> Option<Self> {
        super::platform::vanishes_while_open(&file).then(|| Self(Some(file)))
    }
}

impl Drop for BackgroundClose {
    fn drop(&mut self) {
        let file = self.0.take();
        // A thread that cannot be started drops its closure, which closes the file at once.
        if let Err(error) = thread::Builder::new().name("surefile close".into()).spawn(move || drop(file)) {
            tracing::debug!(%error, "could not close a file in the background");
        }
    }
}
