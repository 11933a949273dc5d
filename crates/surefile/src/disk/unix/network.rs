//! Tells a local disk from one that other machines may share.

use std::os::fd::AsFd;

/// The numbers that `statfs` gives for network and cluster file systems.
#[cfg(target_os = "linux")]
const NETWORK_FILE_SYSTEMS: [u32; 16] = [
    0x0000_6969, // NFS
    0x0000_517B, // SMB
    0xFF53_4D42, // CIFS
    0xFE53_4D42, // SMB2
    0x5346_414F, // OpenAFS
    0x6B41_4653, // The kernel's AFS
    0x7375_7245, // Coda
    0x00C3_6400, // Ceph
    0x0102_1997, // 9P, which WSL uses for the drives of Windows
    0x6573_5546, // FUSE, which sshfs, GlusterFS and virtiofs use
    0x0BD0_0BD0, // Lustre
    0x4750_4653, // GPFS
    0x1983_0326, // BeeGFS
    0x0116_1970, // GFS2
    0x7461_636F, // OCFS2
    0x786F_4256, // VirtualBox's shared folders
];

#[cfg(target_os = "linux")]
pub(super) fn is_on_network(file: impl AsFd) -> bool {
    rustix::fs::fstatfs(file).is_ok_and(|found| NETWORK_FILE_SYSTEMS.contains(&(found.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn is_on_network(file: impl AsFd) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::fstatfs(file).is_ok_and(|found| found.f_flags & MNT_LOCAL == 0)
}
